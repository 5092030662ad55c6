#include "cg/Passes/ROCm/Passes.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDGPUOPSPASS
#include "cg/Passes/ROCm/Passes.h.inc"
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

static Value getSourceLane(ImplicitLocOpBuilder &builder, gpu::ShuffleOp op,
                           Value lane) {
  switch (op.getMode()) {
  case gpu::ShuffleMode::XOR:
    return arith::XOrIOp::create(builder, lane, op.getOffset());
  case gpu::ShuffleMode::UP:
    return arith::SubIOp::create(builder, lane, op.getOffset());
  case gpu::ShuffleMode::DOWN:
    return arith::AddIOp::create(builder, lane, op.getOffset());
  case gpu::ShuffleMode::IDX:
    return op.getOffset();
  }
  llvm_unreachable("unknown shuffle mode");
}

/// A shuffle of up to 32 lanes works within each half of a wave, as code for
/// warps expects.
static LogicalResult expandShuffle(gpu::ShuffleOp op,
                                   PatternRewriter &rewriter) {
  using arith::CmpIPredicate;
  if (op.getMode() == gpu::ShuffleMode::XOR &&
      getConstantIntValue(op.getWidth()) == waveLanes)
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Type word = builder.getI32Type();
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(builder, word, value);
  };
  Value half = number(waveLanes / 2);
  Value lane = arith::IndexCastOp::create(
      builder, word, gpu::LaneIdOp::create(builder, /*upper_bound=*/nullptr));
  Value isHalved =
      arith::CmpIOp::create(builder, CmpIPredicate::ule, op.getWidth(), half);
  Value upper = arith::AndIOp::create(builder, lane, half);
  Value first = arith::SelectOp::create(builder, isHalved, upper, number(0));
  Value source =
      getSourceLane(builder, op, arith::SubIOp::create(builder, lane, first));
  Value isValid =
      arith::CmpIOp::create(builder, CmpIPredicate::ult, source, op.getWidth());
  source = arith::SelectOp::create(
      builder, isValid, arith::AddIOp::create(builder, first, source), lane);

  Value address = arith::MulIOp::create(builder, source, number(4));
  SmallVector<Value> words =
      LLVM::decomposeValue(builder, op.getLoc(), op.getValue(), word);
  for (Value &each : words)
    each = ROCDL::DsBpermuteOp::create(builder, word, address, each);
  rewriter.replaceOp(op, {LLVM::composeValue(builder, op.getLoc(), words,
                                             op.getValue().getType()),
                          isValid});
  return success();
}

static LogicalResult expandSubgroupCount(gpu::NumSubgroupsOp op,
                                         PatternRewriter &rewriter) {
  AffineExpr x, y, z;
  bindSymbols(op.getContext(), x, y, z);
  SmallVector<Value> sizes;
  for (auto axis : {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
    sizes.push_back(gpu::BlockDimOp::create(rewriter, op.getLoc(), axis));
  rewriter.replaceOp(
      op, affine::expandAffineExpr(rewriter, op.getLoc(),
                                   (x * y * z).ceilDiv(waveLanes), {}, sizes));
  return success();
}

namespace {
struct ExpandGpuOps final : cg::impl::ExpandGpuOpsPassBase<ExpandGpuOps> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(expandAssertion).add(expandShuffle).add(expandSubgroupCount);
    populateGpuSubgroupIdPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
