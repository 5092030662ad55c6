// The parts of cg-expand-unsupported-ops.

#ifndef CG_PASSES_COMMON_EXPANSIONS_H
#define CG_PASSES_COMMON_EXPANSIONS_H

#include "Passes/Dialects.h"

namespace cg {

/// Expands each `gpu.all_reduce` under `root`.
mlir::LogicalResult expandAllReductions(mlir::Operation *root);

/// Writes subgroup ops as shuffles where those mean the same. The others need
/// the set of active lanes, which only a target's own ops can give.
mlir::LogicalResult expandSubgroupOps(mlir::Operation *root);

/// Expands the ops that a backend would round twice, or in another direction.
mlir::LogicalResult expandRoundings(mlir::Operation *root);

/// A `memref.generic_atomic_rmw` that does what `op` does.
mlir::Value createAtomicLoop(mlir::OpBuilder builder,
                             mlir::memref::AtomicRMWOp op);

/// Makes loops of the atomics that no backend has.
void expandAtomics(mlir::Operation *root);

} // namespace cg

#endif // CG_PASSES_COMMON_EXPANSIONS_H
