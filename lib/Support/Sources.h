// The ops that a value is computed by.

#ifndef CG_SUPPORT_SOURCES_H
#define CG_SUPPORT_SOURCES_H

#include "PostOrder.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace cg {

/// The operands of the op that defines `value`; none for an argument.
inline mlir::ValueRange getDefiningOperands(mlir::Value value) {
  mlir::Operation *op = value.getDefiningOp();
  return op ? mlir::ValueRange(op->getOperands()) : mlir::ValueRange();
}

/// The ops that compute `value` from block arguments and from values that
/// `isAvailable`, each before its users.
inline llvm::SmallVector<mlir::Operation *>
collectSourceOps(mlir::Value value,
                 llvm::function_ref<bool(mlir::Value)> isAvailable) {
  llvm::SmallSetVector<mlir::Operation *, 8> ops;
  visitSourcesFirst(
      value,
      [&](mlir::Value source) {
        mlir::Operation *op = source.getDefiningOp();
        return !op || ops.contains(op) || isAvailable(source);
      },
      getDefiningOperands,
      [&](mlir::Value source) { ops.insert(source.getDefiningOp()); });
  return ops.takeVector();
}

} // namespace cg

#endif // CG_SUPPORT_SOURCES_H
