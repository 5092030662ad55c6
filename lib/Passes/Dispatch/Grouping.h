// Deciding which ops of the host go into one kernel.

#ifndef CG_PASSES_DISPATCH_GROUPING_H
#define CG_PASSES_DISPATCH_GROUPING_H

#include "Dialect/Targets.h"
#include "Passes/Plan/Computation.h"

namespace cg {

/// The computations that `host` is made of, in the order of launch. Without a
/// `target` for their rows, none has statistics.
llvm::SmallVector<Computation, 0> findComputations(mlir::func::FuncOp host,
                                                   const Target *target);

} // namespace cg

#endif // CG_PASSES_DISPATCH_GROUPING_H
