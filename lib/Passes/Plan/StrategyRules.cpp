#include "StrategyRules.h"

#include "Planner.h"

using namespace mlir;
using namespace cg;

std::string cg::describeUnknownStrategy(StringRef name) {
  return ("unknown strategy '" + name +
          "'; expected general, elementwise, reduction, register_tiled or "
          "tensor_core")
      .str();
}

std::optional<Plan> cg::planKernel(StrategyKind kind, Computation &computation,
                                   ArrayRef<int64_t> extents,
                                   const Target &target) {
  Planner planner(computation, extents, target);
  switch (kind) {
  case StrategyKind::General:
    return planGeneral(planner);
  case StrategyKind::Elementwise:
    return planElementwise(planner);
  case StrategyKind::Reduction:
    return planReduction(planner);
  case StrategyKind::RegisterTiled:
    return planRegisterTiled(planner);
  case StrategyKind::TensorCore:
    return planTensorCore(planner);
  }
  llvm_unreachable("unknown strategy");
}

/// Takes over the workgroup tile that pasted IR asks for, as far as it stays
/// small enough for registers. A contraction has considered it already.
static void applyTileHint(Plan &plan, const Planner &planner) {
  constexpr int64_t maxPoints = 8192;
  auto hint = planner.root->getAttrOfType<DenseI64ArrayAttr>(
      CgDialect::tileHintAttrName);
  if (!hint || plan.kind == StrategyKind::TensorCore ||
      plan.kind == StrategyKind::RegisterTiled)
    return;
  SmallVector<int64_t> tile = plan.tile;
  for (unsigned loop : planner.parallel)
    if (loop < hint.size() && hint[loop] > 0 && llvm::isPowerOf2_64(hint[loop]))
      tile[loop] = roundUpToPower(planner.extents[loop], hint[loop]);
  double points = 1;
  for (int64_t size : tile)
    points *= std::max<int64_t>(size, 1);
  if (points <= maxPoints)
    plan.tile = std::move(tile);
}

/// Takes over the workgroup size that pasted IR asks for, if it leaves each
/// thread a fitting share of the tile.
static void applyThreadsHint(Plan &plan, const Planner &planner) {
  constexpr int64_t maxShare = 128, minTensorCoreShare = 8;
  const Target &target = planner.target;
  auto hint =
      planner.root->getAttrOfType<IntegerAttr>(CgDialect::threadsHintAttrName);
  int64_t threads = hint ? hint.getInt() : 0;
  if (threads < target.getThreadGranule() || threads > target.maxThreads ||
      !llvm::isPowerOf2_64(threads))
    return;
  int64_t points = 1;
  for (unsigned loop : planner.parallel)
    points *= plan.tile[loop];
  if (plan.kind == StrategyKind::Reduction)
    points = llvm::product_of(plan.tile);
  int64_t share = points / threads;
  if (share <= maxShare &&
      share >= (plan.kind == StrategyKind::TensorCore ? minTensorCoreShare : 1))
    plan.threads = threads;
}

/// `plan` with the hints of pasted IR, unless they make it impossible.
static Plan applyHints(const Plan &plan, const Planner &planner) {
  Plan hinted = plan;
  applyTileHint(hinted, planner);
  applyThreadsHint(hinted, planner);
  bool possible =
      plan.kind == StrategyKind::General ||
      !findVectorObstacle(planner.computation, plan.kind, hinted.tile);
  return possible && fitsSharedMemory(hinted, planner) ? hinted : plan;
}

Plan cg::planKernel(Computation &computation, ArrayRef<int64_t> extents,
                    const Target &target,
                    std::vector<std::pair<StrategyKind, Obstacle>> &declined) {
  using enum StrategyKind;
  Planner planner(computation, extents, target);
  for (StrategyKind kind :
       {TensorCore, RegisterTiled, Reduction, Elementwise}) {
    if (kind == Reduction && !hasLongReduction(planner))
      continue;
    if (kind == Reduction && isTinySum(planner)) {
      declined.emplace_back(kind, "a sum of so few terms keeps its order");
      continue;
    }
    std::optional<Plan> plan = planKernel(kind, computation, extents, target);
    if (!plan)
      continue;
    if (kind == TensorCore && target.matrixUnit->keepsHalfSums &&
        getElementTypeOrSelf(computation.root.getResult(0)).isF16()) {
      declined.emplace_back(
          kind, "the target's matrices round f16 sums in another order");
      continue;
    }
    std::optional<Obstacle> obstacle =
        findVectorObstacle(computation, kind, plan->tile);
    if (!obstacle)
      return applyHints(*plan, planner);
    declined.emplace_back(kind, *obstacle);
  }
  return applyHints(planGeneral(planner), planner);
}
