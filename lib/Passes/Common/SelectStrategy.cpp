#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/StrategyRules.h"
#include "Passes/Plan/Tiling.h"

namespace cg {
#define GEN_PASS_DEF_SELECTSTRATEGYPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// What a dynamic extent is taken to be.
constexpr int64_t typicalExtent = 1024;

static SmallVector<int64_t> estimateExtents(linalg::GenericOp root) {
  OpBuilder builder(root);
  return llvm::map_to_vector(
      getLoopExtents(builder, root), [](OpFoldResult extent) {
        return std::max<int64_t>(getUpperBound(extent).value_or(typicalExtent),
                                 1);
      });
}

namespace {
struct SelectStrategy final : cg::impl::SelectStrategyPassBase<SelectStrategy> {
  using Base::Base;

  void runOnOperation() override {
    if (!kind.empty() && !symbolizeStrategyKind(kind)) {
      emitError(getOperation().getLoc()) << describeUnknownStrategy(kind);
      return signalPassFailure();
    }
    if (failed(checkOnlyNamesKernel()) ||
        failed(forEachKernel(getOperation(), [&](gpu::LaunchOp launch) {
          return select(launch);
        })))
      signalPassFailure();
  }

  /// The first function speaks for the module.
  LogicalResult checkOnlyNamesKernel() {
    auto functions = getOperation()->getBlock()->getOps<func::FuncOp>();
    if (only.empty() || *functions.begin() != getOperation() ||
        llvm::any_of(functions, [&](func::FuncOp function) {
          return isNamedBy(function.getName(), only);
        }))
      return success();
    return emitError(UnknownLoc::get(&getContext()))
           << "only=" << only << " names no kernel; a dispatch that repeats an "
           << "earlier one has its own with --skip=cg-deduplicate-kernels";
  }

  LogicalResult select(gpu::LaunchOp launch) {
    std::optional<Computation> computation = matchComputation(launch);
    if (getStrategy(launch) || !computation || computation->loop)
      return success();
    const Target *target = getTarget(launch);
    if (!target)
      return failure();
    SmallVector<int64_t> extents = estimateExtents(computation->root);
    auto emitHere = [&] { return emitError(launch.getLoc()); };
    std::vector<std::pair<StrategyKind, Obstacle>> declined;
    bool isForced = only.empty() || isNamedBy(getOperation().getName(), only);
    std::optional<Plan> plan =
        planKernel(*computation, extents, *target, declined);
    if (!kind.empty() && isForced) {
      declined = {
          {plan->kind, "the option kind=" + kind + " overrides the rules"}};
      plan = planKernel(*symbolizeStrategyKind(kind), *computation, extents,
                        *target);
    }
    if (!plan)
      return emitHere() << "strategy " << kind << " does not suit this op";
    for (const auto &[tried, obstacle] : declined)
      if (tried != plan->kind)
        remarkDeclined(launch, getArgument(),
                       "not " + stringifyStrategyKind(tried) + ": " +
                           obstacle.reason,
                       listForgone(launch, tried, plan->kind), obstacle.cause);
    auto strategy = StrategyAttr::getChecked(
        emitHere, &getContext(), plan->kind,
        isForced && !tile.empty() ? ArrayRef<int64_t>(*tile) : plan->tile,
        isForced && threads ? threads : plan->threads,
        isForced && stages ? stages : plan->stages);
    if (!strategy || failed(checkTile(launch, *computation, strategy)))
      return failure();
    if (plan->kind != StrategyKind::General)
      if (auto obstacle =
              findVectorObstacle(*computation, plan->kind, strategy.getTile()))
        return emitHere() << "cannot use " << strategy << ": "
                          << obstacle->reason;
    launch->setAttr(CgDialect::strategyAttrName, strategy);
    eraseDeadOps(launch);
    return success();
  }
};
} // namespace
