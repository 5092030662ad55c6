#include "Passes.h"

#include "Passes/Distribute/Subgroups.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDGPUOPSPASS
#include "Passes/ROCm/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

constexpr int64_t waveLanes = 64;

static LogicalResult expandAssertion(cf::AssertOp op,
                                     PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  std::string format;
  for (char c : op.getMsg())
    format.append(c == '%' ? 2 : 1, c);
  auto branch =
      scf::IfOp::create(rewriter, loc, op.getArg(), /*withElseRegion=*/true);
  rewriter.setInsertionPointToStart(branch.elseBlock());
  gpu::PrintfOp::create(rewriter, loc, "assertion failed: " + format + "\n",
                        ValueRange());
  LLVM::Trap::create(rewriter, loc);
  rewriter.eraseOp(op);
  return success();
}

/// The OCML of ROCm 5.2 gives NaN for the sine of each finite `f16`.
static LogicalResult widenSine(math::SinOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF16())
    return failure();
  Type wide = rewriter.getF32Type();
  if (auto vector = dyn_cast<VectorType>(op.getType()))
    wide = vector.clone(wide);
  Value operand =
      arith::ExtFOp::create(rewriter, op.getLoc(), wide, op.getOperand());
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(
      op, op.getType(),
      math::SinOp::create(rewriter, op.getLoc(), operand, op.getFastmath()));
  return success();
}

/// For a function that has the sign of its operand. In `f64`, that OCML loses
/// the sign of a zero.
template <typename Op>
static LogicalResult keepSign(Op op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF64())
    return failure();
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, rewriter.clone(*op)->getResult(0), op.getOperand());
  return success();
}

static Value readLane(ImplicitLocOpBuilder &builder, Value value, Value lane) {
  Type word = builder.getI32Type();
  Value address = arith::MulIOp::create(
      builder, lane, arith::ConstantIntOp::create(builder, word, 4));
  return exchangeWords(builder, value, [&](Value part) {
    Value read = ROCDL::DsBpermuteOp::create(
        builder, word, address,
        builder.createOrFold<arith::BitcastOp>(word, part));
    return builder.createOrFold<arith::BitcastOp>(part.getType(), read);
  });
}

/// A shuffle of up to 32 lanes works within each half of a wave, as code for
/// warps expects.
static LogicalResult expandShuffle(gpu::ShuffleOp op,
                                   PatternRewriter &rewriter) {
  using arith::CmpIPredicate;
  if (op.getMode() == gpu::ShuffleMode::XOR &&
      getConstantIntValue(op.getWidth()) == waveLanes &&
      isWord(op.getValue().getType()) && op.getValid().use_empty())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Type word = builder.getI32Type();
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(builder, word, value);
  };
  Value half = number(waveLanes / 2);
  Value lane = getLaneId(builder);
  Value isHalved =
      arith::CmpIOp::create(builder, CmpIPredicate::ule, op.getWidth(), half);
  Value upper = arith::AndIOp::create(builder, lane, half);
  Value first = arith::SelectOp::create(builder, isHalved, upper, number(0));
  Value own = arith::SubIOp::create(builder, lane, first);
  Value source = getSourceLane(builder, op, own);
  Value isValid = arith::CmpIOp::create(
      builder, CmpIPredicate::ult, arith::MaxUIOp::create(builder, own, source),
      op.getWidth());
  source = arith::SelectOp::create(
      builder, isValid, arith::AddIOp::create(builder, first, source), lane);
  rewriter.replaceOp(op, {readLane(builder, op.getValue(), source), isValid});
  return success();
}

static LogicalResult expandReduction(gpu::SubgroupReduceOp op,
                                     PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value active =
      ROCDL::BallotOp::create(builder, builder.getIntegerType(waveLanes),
                              arith::ConstantIntOp::create(builder, 1, 1));
  rewriter.replaceOp(
      op, reduceActiveLanes(builder, op, active, [&](Value word, Value lane) {
        return readLane(builder, word, lane);
      }));
  return success();
}

static LogicalResult splitBroadcast(gpu::SubgroupBroadcastOp op,
                                    PatternRewriter &rewriter) {
  if (isWord(op.getType()) || isa<BaseMemRefType>(op.getType()))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.replaceOp(
      op, exchangeWords(builder, op.getSrc(), [&](Value word) -> Value {
        return gpu::SubgroupBroadcastOp::create(builder, word, op.getLane(),
                                                op.getBroadcastType());
      }));
  return success();
}

/// Upstream's conversions merge blocks that look alike, and the lanes of two
/// branches would then meet. So each op that depends on which lanes are active
/// gets a number of its own.
static void numberActiveLaneOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](gpu::SubgroupBroadcastOp op) {
    if (op.getLane() || !isWord(op.getType()))
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<ROCDL::ReadfirstlaneOp>(op, op.getType(),
                                                        op.getSrc());
  });
  int32_t count = 0;
  root->walk([&](Operation *op) {
    if (isa<ROCDL::BallotOp, ROCDL::ReadfirstlaneOp>(op))
      op->setAttr("site", rewriter.getI32IntegerAttr(count++));
  });
}

namespace {
struct ExpandGpuOps final : cg::impl::ExpandGpuOpsPassBase<ExpandGpuOps> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(expandAssertion)
        .add(expandShuffle)
        .add(expandReduction)
        .add(splitBroadcast)
        .add(widenSine)
        .add(keepSign<math::ExpM1Op>)
        .add(keepSign<math::Log1pOp>);
    addSubgroupNumbering(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    numberActiveLaneOps(getOperation());
  }
};
} // namespace
