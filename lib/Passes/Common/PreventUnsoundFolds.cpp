#include "cg/Passes/Common/Passes.h"

#include "cg/Passes/Support/Subgroups.h"

namespace cg {
#define GEN_PASS_DEF_PREVENTUNSOUNDFOLDSPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The float types to which `function` converts integers that they may not
/// hold.
static DenseSet<Type> findRoundedIntegers(func::FuncOp function) {
  DenseSet<Type> types;
  function.walk([&](Operation *op) {
    if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op))
      return;
    auto real = cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
    if (getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth() >
        real.getFPMantissaWidth())
      types.insert(real);
  });
  return types;
}

/// A reduction has side effects, and so stays among the lanes that reach it.
static void nameFirstLane(gpu::SubgroupBroadcastOp op) {
  if (op.getLane() || isa<gpu::LaunchOp>(op->getParentOp()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getLaneMutable().assign(gpu::SubgroupReduceOp::create(
      builder, getLaneId(builder), gpu::AllReduceOperation::MINUI,
      /*uniform=*/false));
  op.setBroadcastType(gpu::BroadcastType::specific_lane);
}

namespace {
struct PreventUnsoundFolds final
    : cg::impl::PreventUnsoundFoldsPassBase<PreventUnsoundFolds> {
  void runOnOperation() override {
    // Any truncation may come to follow such a conversion, through fusion.
    DenseSet<Type> rounded = findRoundedIntegers(getOperation());
    getOperation().walk([&](arith::TruncFOp op) {
      if (!op.getRoundingmode() &&
          rounded.contains(getElementTypeOrSelf(op.getIn())))
        op.setRoundingmode(arith::RoundingMode::to_nearest_even);
    });
    getOperation().walk(nameFirstLane);
  }
};
} // namespace
