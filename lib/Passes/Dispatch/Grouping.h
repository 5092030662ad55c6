// Deciding which ops of the host go into one kernel.

#ifndef CG_PASSES_DISPATCH_GROUPING_H
#define CG_PASSES_DISPATCH_GROUPING_H

#include "cg/Dialect/Targets.h"
#include "cg/Passes/Support/Computation.h"

namespace cg {

/// The computations that `host` is made of, in the order of launch. Without a
/// `target` for their rows, none has statistics.
llvm::SmallVector<Computation, 0> findComputations(mlir::func::FuncOp host,
                                                   const Target *target);

} // namespace cg

#endif // CG_PASSES_DISPATCH_GROUPING_H
