// The tokens of a text by their positions, for rules that look back and ahead.

#ifndef CG_FOREIGN_SYNTAX_TOKENS_H
#define CG_FOREIGN_SYNTAX_TOKENS_H

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace cg {

/// `Lexer` says what a token is, and is enough for going through a text once.
class Tokens {
public:
  explicit Tokens(llvm::StringRef text);

  size_t size() const { return tokens.size(); }
  /// Out of range, an empty token at the end of the text.
  llvm::StringRef operator[](size_t index) const {
    return index < size() ? tokens[index] : text.substr(text.size());
  }

  /// The token after the one at `index`, or after the group if that opens one.
  size_t skip(size_t index) const {
    return index < size() ? partners[index] + 1 : size();
  }

  /// The first `wanted` from `index` on, outside nested groups and before the
  /// end of the enclosing one; `size()` if there is none.
  size_t find(size_t index, llvm::StringRef wanted) const;

  /// The text of the tokens from `begin` up to `end`.
  llvm::StringRef getText(size_t begin, size_t end) const;

  /// Whether only blanks precede the token on its line.
  bool startsLine(size_t index) const;

  /// How many characters precede the token on its line.
  size_t getColumn(size_t index) const;

  /// Whether anything separates the token from the one before it.
  bool followsGap(size_t index) const {
    return index > 0 && (*this)[index - 1].end() != (*this)[index].begin();
  }

private:
  llvm::StringRef text;
  std::vector<llvm::StringRef> tokens;
  /// For an opening bracket, its closing one; for other tokens, themselves.
  std::vector<size_t> partners;
};

} // namespace cg

#endif // CG_FOREIGN_SYNTAX_TOKENS_H
