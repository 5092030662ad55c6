// The tokens of MLIR text, for what has to happen before or beside a parser.

#ifndef CG_SUPPORT_LEXER_H
#define CG_SUPPORT_LEXER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace cg {

/// Goes through any text once, and keeps only the brackets that are open:
///
///   for (Lexer lexer(text); !lexer.atEnd(); lexer.next())
///
/// A token is a string literal, a word with its sigil (`%`, `#`, `!`, `@`, `^`)
/// if it has one, `->`, or one other character. `4x8xf32` is one word.
class Lexer {
public:
  explicit Lexer(llvm::StringRef text) : rest(text) { next(); }

  void next();
  bool atEnd() const { return token.empty(); }

  llvm::StringRef getToken() const { return token; }
  /// The white space and comments before the token.
  llvm::StringRef getGap() const { return gap; }
  /// The text after the token.
  llvm::StringRef getRest() const { return rest; }
  llvm::StringRef peek() const { return Lexer(rest).token; }

  /// How many brackets are open after the token.
  size_t getDepth() const { return open.size(); }

  /// Moves to the next token, which has to open a group, and on to the bracket
  /// that closes it. Returns the group with its brackets; if it is not closed,
  /// the rest of the text.
  llvm::StringRef takeGroup();

private:
  llvm::StringRef gap, token, rest;
  llvm::SmallVector<char> open;
};

/// Copies `text`, with what `rewrite` returns in place of a token. That may
/// move the lexer on, to replace several tokens, or return nothing, to keep it.
std::string
rewriteTokens(llvm::StringRef text,
              llvm::function_ref<std::optional<std::string>(Lexer &)> rewrite);

/// `text` without comments, and with one space for each gap between tokens.
std::string toOneLine(llvm::StringRef text);

/// The symbol that the first line of an op defines, without quotes; or empty.
/// In the generic form, the last line may be the one that says it.
llvm::StringRef findDefinedSymbol(llvm::StringRef line);

} // namespace cg

#endif // CG_SUPPORT_LEXER_H
