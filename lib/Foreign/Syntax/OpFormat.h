// Ops that are read by a description of their syntax, and printed in generic
// form.

#ifndef CG_FOREIGN_SYNTAX_OPFORMAT_H
#define CG_FOREIGN_SYNTAX_OPFORMAT_H

#include "mlir/IR/OpImplementation.h"

namespace cg {

/// `syntax` has these words, with spaces between. N is a digit, and numbers a
/// group of operands in the order of the generic form. An operand whose type is
/// not read is an index.
///
///   %N  $N       an operand; a list of them, which may be empty
///   fenceN       a list of operands of the type `!hal.fence`
///   %            an operand that is only named again
///   tN  ,tN      a type for each operand of the group; the same after a comma
///   dN           the sizes of a type, as in `{%a, %b}`, if there are any
///   r  r*        the type of a result; a list of them
///   r=N  N=r     results with the group's types; the group has the results'
///   r=eN  N=e    likewise, with the element type
///   #name        an attribute, an integer or a list of integers
///   @name        a symbol
///   !name        a unit attribute, if the word `name` is there
///   "name        a string, if one is there
///   [N]name      a list of integers and operands, which may be nested once
///   attrs        properties in `<>` and attributes in `{}`, if there are any
///   attributes   attributes after that keyword, if it is there
///   region       a region; `region?` may be absent, and `(region)` has its
///                arguments before it
///   segments     the op states the sizes of its groups
///   (? ... ?)    what is there only if its first word is; may not be nested
///
/// Any other word is a keyword or a punctuation mark.
struct OpFormat {
  /// Separated by spaces.
  llvm::StringLiteral names;
  llvm::StringLiteral syntax;
  /// In the place of `syntax`, where that cannot describe the op.
  mlir::ParseResult (*parse)(mlir::OpAsmParser &,
                             mlir::OperationState &) = nullptr;
  /// Whether its regions use no values from outside.
  bool isIsolated = false;
};

mlir::ParseResult parseByFormat(mlir::OpAsmParser &parser,
                                mlir::OperationState &state,
                                llvm::StringRef syntax);

llvm::ArrayRef<OpFormat> getIreeOpFormats();

} // namespace cg

#endif // CG_FOREIGN_SYNTAX_OPFORMAT_H
