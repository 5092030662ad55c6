#include "Tokens.h"

#include "llvm/ADT/StringExtras.h"

using namespace cg;
using llvm::StringRef;

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$';
}

static size_t getTokenLength(StringRef text) {
  size_t length = 1;
  if (text.front() == '"') {
    while (length < text.size() && text[length] != '"' && text[length] != '\n')
      length += text[length] == '\\' ? 2 : 1;
    return length + 1;
  }
  if (text.starts_with("->"))
    return 2;
  if (!isWordCharacter(text.front()) &&
      !StringRef("%#!@^").contains(text.front()))
    return 1;
  // Value names may hold dashes, as in `%c-1`.
  while (length < text.size() && (isWordCharacter(text[length]) ||
                                  (text.front() == '%' && text[length] == '-')))
    ++length;
  return length;
}

Tokens::Tokens(StringRef text) : text(text) {
  constexpr llvm::StringLiteral opening = "([{<", closing = ")]}>";
  std::vector<size_t> open;
  while (!(text = text.ltrim()).empty()) {
    if (text.starts_with("//")) {
      text = text.substr(text.find('\n'));
      continue;
    }
    size_t index = tokens.size();
    tokens.push_back(text.take_front(getTokenLength(text)));
    partners.push_back(index);
    char first = text.front();
    text = text.substr(tokens.back().size());
    if (opening.contains(first))
      open.push_back(index);
    if (!closing.contains(first))
      continue;
    // In an integer set, `<` and `>` are no brackets.
    while (first != '>' && !open.empty() && tokens[open.back()] == "<")
      open.pop_back();
    if (!open.empty() &&
        tokens[open.back()].front() == opening[closing.find(first)]) {
      partners[open.back()] = index;
      open.pop_back();
    }
  }
}

size_t Tokens::find(size_t index, StringRef wanted) const {
  for (; index < size(); index = skip(index)) {
    if (tokens[index] == wanted)
      return index;
    if (StringRef(")]}>").contains(tokens[index].front()))
      break;
  }
  return size();
}

StringRef Tokens::getText(size_t begin, size_t end) const {
  if (begin >= end)
    return {};
  return {(*this)[begin].begin(),
          size_t((*this)[end - 1].end() - (*this)[begin].begin())};
}

bool Tokens::startsLine(size_t index) const {
  StringRef before = text.take_front((*this)[index].begin() - text.begin());
  before = before.rtrim(" \t");
  return before.empty() || before.back() == '\n';
}

size_t Tokens::getColumn(size_t index) const {
  size_t offset = (*this)[index].begin() - text.begin();
  return offset - (text.rfind('\n', offset) + 1);
}

std::string cg::toOneLine(StringRef text) {
  Tokens tokens(text);
  std::string line;
  for (size_t i = 0; i < tokens.size(); ++i) {
    line += tokens.followsGap(i) ? " " : "";
    line += tokens[i];
  }
  return line;
}
