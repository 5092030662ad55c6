// Building the linalg ops that the rewrites of a host program need.

#ifndef CG_PASSES_PREPROCESS_GENERICS_H
#define CG_PASSES_PREPROCESS_GENERICS_H

#include "Passes/Dialects.h"

namespace cg {

/// A new tensor of `type` in which each element is `scalar`.
mlir::Value createFilled(mlir::OpBuilder &builder, mlir::Location loc,
                         mlir::Type type, mlir::ValueRange dynamicSizes,
                         mlir::Value scalar);

/// A generic that yields its input, which `map` takes the loops to, into
/// `init`.
mlir::linalg::GenericOp createElementMove(mlir::OpBuilder &builder,
                                          mlir::Location loc, mlir::Value input,
                                          mlir::AffineMap map,
                                          mlir::Value init);

/// Our attributes on `op`, which an op that replaces it takes over.
llvm::SmallVector<mlir::NamedAttribute> getHints(mlir::Operation *op);

/// A generic without inputs whose `body` computes each element of `init` from
/// its indices.
mlir::Value createTabulation(
    mlir::OpBuilder &builder, mlir::Location loc, mlir::Value init,
    llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::ValueRange)> body);

/// Where `op` sums products onto a broadcast tensor, such as a bias, makes it
/// start from zero and adds the tensor afterwards.
mlir::LogicalResult detachBias(mlir::RewriterBase &rewriter,
                               mlir::linalg::LinalgOp op);

} // namespace cg

#endif // CG_PASSES_PREPROCESS_GENERICS_H
