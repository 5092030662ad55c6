// When a tensor dies, which decides whether an update can be made in place.

#ifndef CG_INTERPRETER_CORE_LIVENESS_H
#define CG_INTERPRETER_CORE_LIVENESS_H

#include "mlir/IR/Operation.h"

namespace cg::interp {

/// Whether nothing reads `value` once `user`, which uses it once, has run.
bool isLastUse(mlir::Value value, mlir::Operation *user);

/// For each op of `block`, the tensors defined in `block` that are dead after
/// it. Unused arguments are listed under null.
llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 1>>
findTensorDeaths(mlir::Block &block);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_LIVENESS_H
