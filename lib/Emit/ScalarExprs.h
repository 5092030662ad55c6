// Scalar ops as expressions that the host evaluates. A scalar of any type is
// its bits, sign-extended to 64.

#ifndef CG_LIB_EMIT_SCALAREXPRS_H
#define CG_LIB_EMIT_SCALAREXPRS_H

#include "cg/Runtime/Expr.h"
#include "mlir/IR/Operation.h"

namespace cg {

/// The bits of an integer, index or float.
unsigned getScalarWidth(mlir::Value value);

/// The result of the constant or integer op `op`, given its operands. Returns
/// nothing for any other op.
std::optional<Expr> translateScalarOp(mlir::Operation *op,
                                      llvm::ArrayRef<Expr> operands);

/// A bundle writes an expression as a tree, which an unrolled loop can make
/// very deep or exponentially large.
bool fitsInBundle(const Expr &expr);

} // namespace cg

#endif // CG_LIB_EMIT_SCALAREXPRS_H
