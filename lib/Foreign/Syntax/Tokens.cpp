#include "Tokens.h"

#include "Support/Lexer.h"

using namespace cg;
using llvm::StringRef;

Tokens::Tokens(StringRef text) : text(text) {
  std::vector<size_t> open;
  for (Lexer lexer(text); !lexer.atEnd(); lexer.next()) {
    size_t index = tokens.size(), depth = lexer.getDepth();
    tokens.push_back(lexer.getToken());
    partners.push_back(index);
    if (depth < open.size())
      partners[open[depth]] = index;
    open.resize(depth, index);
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
