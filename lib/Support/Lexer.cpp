#include "Lexer.h"

#include "Assert.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using llvm::StringRef;

static size_t measureGap(StringRef text) {
  size_t end = 0;
  for (bool isInComment = false; end < text.size(); ++end) {
    char c = text[end];
    isInComment = isInComment ? c != '\n' && c != '\r'
                              : c == '/' && text.substr(end).starts_with("//");
    if (!isInComment && !llvm::isSpace(c))
      break;
  }
  return end;
}

/// A string that is not closed ends with its line. Weights are strings, so this
/// leaves the search to `memchr`.
static size_t measureString(StringRef text) {
  for (size_t end = 1;; ++end) {
    StringRef part = text.slice(end, text.find('"', end));
    end += part.split('\n').first.size();
    if (!text.substr(end).starts_with("\""))
      return end;
    if ((part.size() - part.rtrim('\\').size()) % 2 == 0)
      return end + 1;
  }
}

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$';
}

static size_t measureToken(StringRef text) {
  if (text.empty())
    return 0;
  char first = text.front();
  if (first == '"')
    return measureString(text);
  bool hasSigil = first == '%' || first == '#' || first == '!' || first == '^';
  if (!hasSigil && first != '@' && !isWordCharacter(first))
    return text.starts_with("->") ? 2 : 1;
  // `%c-1` is one name, and `%0-1` is a difference.
  bool takesDashes = hasSigil && text.size() > 1 && !llvm::isDigit(text[1]);
  size_t end = 1;
  while (end < text.size() &&
         (isWordCharacter(text[end]) || (takesDashes && text[end] == '-')))
    ++end;
  return end;
}

void Lexer::next() {
  gap = rest.take_front(measureGap(rest));
  rest = rest.drop_front(gap.size());
  token = rest.take_front(measureToken(rest));
  rest = rest.drop_front(token.size());

  char c = atEnd() ? 0 : token.front();
  if (c == '(' || c == '[' || c == '{' || c == '<') {
    open.push_back(c);
  } else if (c == ')' || c == ']' || c == '}' || c == '>') {
    // In an integer set, `<` and `>` are no brackets.
    while (c != '>' && !open.empty() && open.back() == '<')
      open.pop_back();
    if (!open.empty() && (c != '>' || open.back() == '<'))
      open.pop_back();
  }
}

StringRef Lexer::takeGroup() {
  size_t outside = getDepth();
  next();
  CG_ASSERT(getDepth() > outside && "the next token opens a group");
  const char *begin = token.begin();
  while (!atEnd() && getDepth() > outside)
    next();
  return {begin, size_t(token.end() - begin)};
}

std::string cg::rewriteTokens(
    StringRef text,
    llvm::function_ref<std::optional<std::string>(Lexer &)> rewrite) {
  std::string result;
  const char *copied = text.begin();
  for (Lexer lexer(text); !lexer.atEnd(); lexer.next()) {
    const char *begin = lexer.getToken().begin();
    if (std::optional<std::string> replacement = rewrite(lexer)) {
      result.append(copied, begin).append(*replacement);
      copied = lexer.getToken().end();
    }
  }
  return result.append(copied, text.end());
}

std::string cg::toOneLine(StringRef text) {
  std::string line;
  for (Lexer lexer(text); !lexer.atEnd(); lexer.next())
    (line += line.empty() || lexer.getGap().empty() ? "" : " ") +=
        lexer.getToken();
  return line;
}

StringRef cg::findDefinedSymbol(StringRef line) {
  Lexer lexer(line);
  if (lexer.getToken().starts_with("\"") || lexer.getToken() == "}")
    return Lexer(line.split("sym_name = ").second).getToken().trim('"');
  for (; !lexer.atEnd() && lexer.getToken() != "{" && lexer.getToken() != "=";
       lexer.next())
    if (StringRef name = lexer.getToken();
        lexer.getDepth() == 0 && name.consume_front("@"))
      return name.empty() ? lexer.peek().trim('"') : name;
  return {};
}
