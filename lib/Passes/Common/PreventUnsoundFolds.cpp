#include "Passes.h"

#include "Passes/Distribute/Subgroups.h"

namespace cg {
#define GEN_PASS_DEF_PREVENTUNSOUNDFOLDSPASS
#include "Passes/Common/Passes.h.inc"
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

/// Whether `cast` takes a position to an i32 that holds it, or that is only
/// chosen among others. The matchers of an argmax look for such a cast.
static bool isCastOfPosition(Operation *cast) {
  auto position = cast->getOperand(0).getDefiningOp<linalg::IndexOp>();
  if (!position || !cast->getResult(0).getType().isInteger(32))
    return false;
  int64_t extent = position->getParentOfType<linalg::LinalgOp>()
                       .getStaticLoopRanges()[position.getDim()];
  return (ShapedType::isStatic(extent) && extent <= INT32_MAX) ||
         llvm::all_of(cast->getUsers(), llvm::IsaPred<arith::SelectOp>);
}

/// Has an index lose its upper bits by an `arith.trunci`, if `function` may
/// cast the result back.
static void truncateIndicesOpenly(func::FuncOp function) {
  SmallVector<Operation *> narrowings;
  bool castsBack = false;
  function.walk([&](Operation *op) {
    if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) ||
        isa<BaseMemRefType>(op->getResult(0).getType()))
      return;
    Type type = getElementTypeOrSelf(op->getResult(0));
    if (type.isIndex())
      castsBack = true;
    else if (type.getIntOrFloatBitWidth() < 64 && !isCastOfPosition(op))
      narrowings.push_back(op);
  });
  if (!castsBack)
    return;
  for (Operation *op : narrowings) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Type type = op->getResult(0).getType(), wide = builder.getI64Type();
    if (auto shaped = dyn_cast<ShapedType>(type))
      wide = shaped.clone(wide);
    op->replaceAllUsesWith(arith::TruncIOp::create(
        builder, type,
        arith::IndexCastOp::create(builder, wide, op->getOperand(0))));
    op->erase();
  }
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
    truncateIndicesOpenly(getOperation());
  }
};
} // namespace
