// What keeps a computation from being vectorized.

#ifndef CG_PASSES_PLAN_VECTOROBSTACLES_H
#define CG_PASSES_PLAN_VECTOROBSTACLES_H

#include "Computation.h"

namespace cg {

/// Why the ops of `computation` cannot be vectorized as `kind` with the tile
/// sizes `tile`; none if they can.
std::optional<std::string> findVectorObstacle(Computation &computation,
                                              StrategyKind kind,
                                              llvm::ArrayRef<int64_t> tile);

/// Why the body of `op` cannot be computed on vectors; none if it can.
std::optional<std::string> findBodyObstacle(mlir::linalg::GenericOp op);

} // namespace cg

#endif // CG_PASSES_PLAN_VECTOROBSTACLES_H
