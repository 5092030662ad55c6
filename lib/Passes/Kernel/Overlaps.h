// The tests of `Buffers.h` for overlap, for a pass that makes one for each op.

#ifndef CG_PASSES_KERNEL_OVERLAPS_H
#define CG_PASSES_KERNEL_OVERLAPS_H

#include "Buffers.h"

namespace cg {

/// Searches the users of an argument for its binding only once, as there may be
/// as many as the program has ops. No binding may come or go while this lives.
class Overlaps {
public:
  BindingOp findBinding(mlir::Value root);
  bool mayOverlap(mlir::Value first, mlir::Value second);
  bool mayAccess(mlir::Operation *op, mlir::Value buffer, Access kind);

private:
  llvm::DenseMap<mlir::Value, BindingOp> bindings;
};

} // namespace cg

#endif // CG_PASSES_KERNEL_OVERLAPS_H
