// Finding the ops in or at another op.

#ifndef CG_SUPPORT_WALK_H
#define CG_SUPPORT_WALK_H

#include "mlir/IR/Operation.h"

namespace cg {

inline bool anyOp(mlir::Operation *root,
                  llvm::function_ref<bool(mlir::Operation *)> matches) {
  auto visit = [&](mlir::Operation *op) {
    return mlir::WalkResult(mlir::failure(matches(op)));
  };
  return root->walk(visit).wasInterrupted();
}

template <typename... OpTs>
bool containsOp(mlir::Operation *root) {
  return anyOp(root, llvm::IsaPred<OpTs...>);
}

/// Inner ops come first. Unlike a walk, the list lets any op be erased.
template <typename OpT = mlir::Operation *>
llvm::SmallVector<OpT>
listOps(mlir::Operation *root,
        std::type_identity_t<llvm::function_ref<bool(OpT)>> matches = nullptr) {
  llvm::SmallVector<OpT> ops;
  root->walk([&](OpT op) {
    if (!matches || matches(op))
      ops.push_back(op);
  });
  return ops;
}

} // namespace cg

#endif // CG_SUPPORT_WALK_H
