// The ops at the top of a dispatch that its caller evaluates.

#ifndef CG_FOREIGN_IREE_PROLOGUE_H
#define CG_FOREIGN_IREE_PROLOGUE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace cg {

/// Collects, ahead of a function's body, the scalars that depend only on
/// constants and arguments: offsets, sizes and the size of the launch.
class Prologue {
public:
  explicit Prologue(mlir::func::FuncOp function);
  ~Prologue() { marker->erase(); }

  /// Computes `value` in the prologue, where equal computations give one value.
  /// Returns null if it depends on anything else.
  mlir::Value hoist(mlir::Value value);

  /// Inserts at the end of the prologue.
  mlir::ImplicitLocOpBuilder getBuilder(mlir::Location loc) const {
    return {loc, marker};
  }

  /// The first op after the prologue.
  mlir::Block::iterator getBodyBegin() const { return ++marker->getIterator(); }

private:
  bool contains(mlir::Operation *op) const {
    return op->getBlock() == marker->getBlock() && op->isBeforeInBlock(marker);
  }

  mlir::Value replaceByCopy(mlir::Operation *op);

  mlir::Operation *marker;
};

} // namespace cg

#endif // CG_FOREIGN_IREE_PROLOGUE_H
