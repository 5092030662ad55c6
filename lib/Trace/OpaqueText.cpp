#include "OpaqueText.h"

#include "Dialect/Unread.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringLiteral;
using llvm::StringRef;

static constexpr StringLiteral spaceWrapper = "{cg_opaque = ";
static constexpr StringLiteral elementWrapper =
    "memref<i1, {cg_opaque_element = ";

size_t cg::getStringLength(StringRef text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

bool cg::isIdentifierCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}

/// Copies `text`. Outside strings, `rewrite` may instead consume some of it and
/// return what stands for that.
static std::string rewriteText(
    StringRef text,
    llvm::function_ref<std::optional<std::string>(StringRef &)> rewrite) {
  std::string result;
  while (!text.empty()) {
    if (std::optional<std::string> replacement = rewrite(text)) {
      result += *replacement;
      continue;
    }
    size_t length = text.front() == '"' ? cg::getStringLength(text) : 1;
    result += text.take_front(length);
    text = text.drop_front(length);
  }
  return result;
}

/// The `#name` or `!name` that `text` starts with, if any.
static StringRef getSigilName(StringRef text) {
  if (!text.starts_with("#") && !text.starts_with("!"))
    return "";
  return text.take_front(
      1 + text.drop_front().take_while(cg::isIdentifierCharacter).size());
}

std::string cg::expandAliases(StringRef text) {
  llvm::StringMap<std::string> aliases;
  auto expand = [&](StringRef &rest) -> std::optional<std::string> {
    StringRef name = getSigilName(rest);
    auto alias = name.empty() ? aliases.end() : aliases.find(name);
    if (alias == aliases.end() || rest.substr(name.size()).starts_with("<"))
      return std::nullopt;
    rest = rest.drop_front(name.size());
    return alias->second;
  };
  std::string result;
  for (StringRef line : llvm::split(text, '\n')) {
    StringRef name = getSigilName(line), value = line.substr(name.size());
    // Locations are defined last, and never stand within a dialect's syntax.
    if (!name.empty() && value.consume_front(" = ") &&
        !value.starts_with("loc("))
      aliases[name] = rewriteText(value, expand);
    else
      result += rewriteText(line, expand) + "\n";
  }
  return result;
}

/// Takes text up to the first comma or closing bracket that is not nested.
static StringRef takeParameter(StringRef &text) {
  size_t end = 0;
  for (int depth = 0; end < text.size();) {
    StringRef rest = text.substr(end);
    if (rest.starts_with("\"") || rest.starts_with("->") ||
        rest.starts_with(">=")) {
      end += rest.front() == '"' ? cg::getStringLength(rest) : 2;
      continue;
    }
    depth += StringRef("<([{").contains(rest.front()) -
             StringRef(">)]}").contains(rest.front());
    if (depth < 0 || (depth == 0 && rest.front() == ','))
      break;
    ++end;
  }
  StringRef parameter = text.take_front(end);
  text = text.drop_front(end);
  return parameter;
}

static std::optional<std::string> disguise(StringRef &text) {
  if (text.consume_front("\"builtin.module\""))
    return ("\"" + cg::disguisedModuleName + "\"").str();
  if (!text.consume_front("memref<"))
    return std::nullopt;
  StringRef shape = text.take_while(
      [](char c) { return llvm::isDigit(c) || StringRef("x?*").contains(c); });
  text = text.drop_front(shape.size());
  StringRef element = takeParameter(text);
  std::string result = ("memref<" + shape).str();
  result += element.starts_with("!") ? (elementWrapper + element + "}>").str()
                                     : rewriteText(element, disguise);
  while (text.consume_front(",")) {
    StringRef parameter = takeParameter(text).trim();
    bool isSpace = parameter.starts_with("#") && !text.starts_with(",");
    result += isSpace ? (", " + spaceWrapper + parameter + "}").str()
                      : ", " + parameter.str();
  }
  return result;
}

std::string cg::disguiseForOpaqueParsing(StringRef text) {
  return rewriteText(expandAliases(text), disguise);
}

/// The type or attribute that starts `text`, of which the name has this length.
static StringRef getWithParameters(StringRef text, size_t nameLength) {
  StringRef rest = text.drop_front(nameLength);
  if (rest.consume_front("<")) {
    do
      takeParameter(rest);
    while (rest.consume_front(","));
    rest = rest.substr(1);
  }
  return text.drop_back(rest.size());
}

std::string cg::hideUnreadable(StringRef text,
                               llvm::function_ref<bool(StringRef)> isReadable) {
  auto hide = [&](StringRef &rest) -> std::optional<std::string> {
    StringRef name = getSigilName(rest);
    StringRef whole = name.empty() ? "" : getWithParameters(rest, name.size());
    if (whole == name && !name.contains('.'))
      return std::nullopt;
    rest = rest.drop_front(whole.size());
    if (isReadable(whole))
      return whole.str();
    return (name.take_front() + unreadDialect + "." + whole.drop_front()).str();
  };
  auto wrap = [](StringRef &rest) -> std::optional<std::string> {
    constexpr StringLiteral memref = "memref";
    if (!rest.starts_with("memref<") ||
        !getWithParameters(rest, memref.size()).contains(unreadDialect))
      return std::nullopt;
    return disguise(rest);
  };
  return rewriteText(rewriteText(expandAliases(text), hide), wrap);
}

std::string cg::hideOps(StringRef text, StringRef name) {
  std::string start = ("\"" + name + "\"(").str();
  return rewriteText(text, [&](StringRef &rest) -> std::optional<std::string> {
    if (!rest.consume_front(start))
      return std::nullopt;
    return ("\"" + unreadDialect + "." + name + "\"(").str();
  });
}

std::string cg::removeDisguise(StringRef text) {
  std::string module = ("\"" + disguisedModuleName + "\"").str();
  return rewriteText(text, [&](StringRef &rest) -> std::optional<std::string> {
    if (rest.consume_front(module))
      return "\"builtin.module\"";
    bool isElement = rest.consume_front(elementWrapper);
    if (!isElement && !rest.consume_front(spaceWrapper))
      return std::nullopt;
    StringRef wrapped = takeParameter(rest);
    rest = rest.substr(isElement ? 2 : 1);
    return wrapped.str();
  });
}
