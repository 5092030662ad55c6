#include "OpaqueText.h"

#include "Dialect/Unread.h"
#include "Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace cg;
using llvm::StringLiteral;
using llvm::StringRef;
using Replacement = std::optional<std::string>;

static constexpr StringLiteral spaceWrapper = "{cg_opaque = ";
static constexpr StringLiteral elementWrapper = "<i1, {cg_opaque_element = ";

static bool isTypeOrAttributeName(StringRef token) {
  return token.starts_with("#") || token.starts_with("!");
}

std::string cg::expandAliases(StringRef text) {
  llvm::StringMap<std::string> aliases;
  auto expand = [&](Lexer &lexer) -> Replacement {
    StringRef name = lexer.getToken();
    if (!isTypeOrAttributeName(name) || !aliases.contains(name) ||
        lexer.getRest().starts_with("<"))
      return std::nullopt;
    return aliases.at(name);
  };
  std::string result;
  for (StringRef line : llvm::split(text, '\n')) {
    Lexer first(line);
    // Locations are defined last, and never stand within a dialect's syntax.
    if (StringRef value = first.getRest(); isTypeOrAttributeName(line) &&
                                           value.consume_front(" = ") &&
                                           !value.starts_with("loc("))
      aliases[first.getToken()] = rewriteTokens(value, expand);
    else
      result += rewriteTokens(line, expand) + "\n";
  }
  return result;
}

/// Within a shape, the word also holds the extents, as in `4xmemref`.
static bool isAtMemref(const Lexer &lexer) {
  return lexer.getToken().ends_with("memref") &&
         lexer.getRest().starts_with("<");
}

static Replacement disguise(Lexer &lexer);

/// Moves to the end of the memref.
static std::string disguiseMemref(Lexer &lexer) {
  std::string result = lexer.getToken().str() + "<";
  StringRef rest = lexer.takeGroup().drop_front();
  StringRef shape = rest.take_front(rest.find_first_not_of("0123456789x?*"));
  rest = rest.drop_front(shape.size());
  result += shape;
  for (bool isElement = true; !rest.empty(); isElement = false) {
    Lexer end(rest);
    while (!end.getRest().empty() && (end.getDepth() || end.getToken() != ","))
      end.next();
    StringRef part = rest.take_front(end.getToken().begin() - rest.begin());
    rest = end.getRest();
    if (isElement && part.starts_with("!"))
      result += ("memref" + elementWrapper + part + "}>").str();
    else if (rest.empty() && part.ltrim().starts_with("#"))
      result += (" " + spaceWrapper + part.trim() + "}").str();
    else
      result += isElement ? rewriteTokens(part, disguise) : part.str();
    result += end.getToken();
  }
  return result;
}

static Replacement disguise(Lexer &lexer) {
  if (lexer.getToken() == "\"builtin.module\"")
    return ("\"" + disguisedModuleName + "\"").str();
  return isAtMemref(lexer) ? disguiseMemref(lexer) : Replacement();
}

std::string cg::disguiseForOpaqueParsing(StringRef text) {
  return rewriteTokens(expandAliases(text), disguise);
}

std::string cg::hideUnreadable(StringRef text,
                               llvm::function_ref<bool(StringRef)> isReadable) {
  auto hide = [&](Lexer &lexer) -> Replacement {
    StringRef name = lexer.getToken();
    bool hasBody = lexer.getRest().starts_with("<");
    if (!isTypeOrAttributeName(name) || (!hasBody && !name.contains('.')))
      return std::nullopt;
    std::string whole = (name + (hasBody ? lexer.takeGroup() : "")).str();
    return isReadable(whole) ? whole
                             : whole.insert(1, unreadDialect.str() + ".");
  };
  auto wrap = [](Lexer &lexer) -> Replacement {
    if (!isAtMemref(lexer) || !Lexer(lexer).takeGroup().contains(unreadDialect))
      return std::nullopt;
    return disguiseMemref(lexer);
  };
  return rewriteTokens(rewriteTokens(expandAliases(text), hide), wrap);
}

std::string cg::hideOps(StringRef text, StringRef name) {
  std::string quoted = ("\"" + name + "\"").str();
  return rewriteTokens(text, [&](Lexer &lexer) -> Replacement {
    if (lexer.getToken() != quoted || !lexer.getRest().starts_with("("))
      return std::nullopt;
    return ("\"" + unreadDialect + "." + name + "\"").str();
  });
}

std::string cg::removeDisguise(StringRef text) {
  std::string module = ("\"" + disguisedModuleName + "\"").str();
  return rewriteTokens(text, [&](Lexer &lexer) -> Replacement {
    StringRef token = lexer.getToken(), rest = lexer.getRest();
    if (token == module)
      return "\"builtin.module\"";
    if (token == "," && rest.consume_front(" ") &&
        rest.starts_with(spaceWrapper))
      return ", " +
             lexer.takeGroup().drop_back().substr(spaceWrapper.size()).str();
    if (!token.consume_back("memref") || !rest.starts_with(elementWrapper))
      return std::nullopt;
    return (token +
            lexer.takeGroup().drop_back(2).substr(elementWrapper.size()))
        .str();
  });
}
