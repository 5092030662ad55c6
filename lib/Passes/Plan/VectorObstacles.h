// What keeps a computation from being vectorized.

#ifndef CG_PASSES_PLAN_VECTOROBSTACLES_H
#define CG_PASSES_PLAN_VECTOROBSTACLES_H

#include "Computation.h"

namespace cg {

struct Obstacle {
  Obstacle(std::convertible_to<std::string> auto reason, std::string cause = "")
      : reason(std::move(reason)), cause(std::move(cause)) {}
  /// For people; and the symptom behind that, if there is one.
  std::string reason, cause;
};

/// What a kernel forgoes as `got` in place of `wanted`, for `remarkDeclined`.
std::string listForgone(mlir::Operation *kernel, StrategyKind wanted,
                        StrategyKind got);

/// Why the ops of `computation` cannot be vectorized as `kind` with the tile
/// sizes `tile`; none if they can.
std::optional<Obstacle> findVectorObstacle(Computation &computation,
                                           StrategyKind kind,
                                           llvm::ArrayRef<int64_t> tile);

/// Why the body of `op` cannot be computed on vectors; none if it can.
std::optional<Obstacle> findBodyObstacle(mlir::linalg::GenericOp op);

} // namespace cg

#endif // CG_PASSES_PLAN_VECTOROBSTACLES_H
