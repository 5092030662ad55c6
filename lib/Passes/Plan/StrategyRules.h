// The rules that choose a strategy from a kernel's shape and its target.

#ifndef CG_PASSES_PLAN_STRATEGYRULES_H
#define CG_PASSES_PLAN_STRATEGYRULES_H

#include "Dialect/Targets.h"
#include "VectorObstacles.h"

namespace cg {

/// A strategy while it is being chosen.
struct Plan {
  StrategyKind kind;
  llvm::SmallVector<int64_t> tile;
  int64_t threads;
  int64_t stages = 1;
};

/// The message for a `name` that is no kind of strategy.
std::string describeUnknownStrategy(llvm::StringRef name);

/// Whether a workgroup can hold the rows of `computation` in its registers, and
/// still read memory in runs of some length.
bool holdsRows(Computation &computation, const Target &target);

/// The best plan of `kind`; none if the root op is not of that kind at all.
/// `extents` has an estimate for each loop.
std::optional<Plan> planKernel(StrategyKind kind, Computation &computation,
                               llvm::ArrayRef<int64_t> extents,
                               const Target &target);

/// The best plan of any kind that can be carried out. `declined` gets why
/// each faster kind that suits the root op cannot.
Plan planKernel(Computation &computation, llvm::ArrayRef<int64_t> extents,
                const Target &target,
                std::vector<std::pair<StrategyKind, Obstacle>> &declined);

} // namespace cg

#endif // CG_PASSES_PLAN_STRATEGYRULES_H
