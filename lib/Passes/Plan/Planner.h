// What the rules for each kind of strategy share.

#ifndef CG_PASSES_PLAN_PLANNER_H
#define CG_PASSES_PLAN_PLANNER_H

#include "StrategyRules.h"

namespace cg {

/// The least power of two that is no less than `extent`, or else `limit`.
int64_t roundUpToPower(int64_t extent, int64_t limit);

/// A tile in the making. Each rule works on its own copy.
struct Planner {
  Planner(Computation &computation, llvm::ArrayRef<int64_t> extents,
          const Target &target);

  double countPoints() const;
  int64_t countWorkgroups() const;

  /// The elements in the widest access to the root's full-sized operands.
  int64_t getWidth();

  /// Threads for the tile, each with `share` of its points.
  int64_t getThreadsFor(int64_t share) const;

  /// Widens the untiled parallel loops, innermost first, to `budget` points in
  /// all. Returns the points used.
  int64_t spendOnParallelLoops(int64_t budget);

  Computation &computation;
  mlir::linalg::GenericOp root;
  llvm::ArrayRef<int64_t> extents;
  const Target &target;
  /// The loops that workgroups share out, and all the others.
  llvm::SmallVector<unsigned> parallel, reduction;
  llvm::SmallVector<int64_t> tile;
  /// The size of a workgroup that has work for any number of threads.
  int64_t busyThreads;
};

// Each rule gives none if the computation is not of its kind.

Plan planGeneral(Planner planner);
std::optional<Plan> planElementwise(Planner planner);
std::optional<Plan> planReduction(Planner planner);
std::optional<Plan> planRegisterTiled(const Planner &planner);
std::optional<Plan> planTensorCore(const Planner &planner);

/// Whether the reduction is long enough to gain from several threads.
bool hasLongReduction(const Planner &planner);

/// Whether a parallel order would change a rounded result and save no time.
bool isTinySum(const Planner &planner);

/// Whether the partial results of a reduction surely fit. Other plans are made
/// to fit, and an epilogue takes no shared memory.
bool fitsSharedMemory(const Plan &plan, const Planner &planner);

} // namespace cg

#endif // CG_PASSES_PLAN_PLANNER_H
