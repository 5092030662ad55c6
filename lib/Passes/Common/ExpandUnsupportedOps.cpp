#include "cg/Passes/Common/Passes.h"

#include "cg/Dialect/Targets.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDUNSUPPORTEDOPSPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value low = arith::MaximumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                        op.getMin());
  rewriter.replaceOpWithNewOp<arith::MinimumFOp>(op, low, op.getMax());
  return success();
}

/// Squares and multiplies for each bit of the exponent, on scalars or vectors.
static LogicalResult expandIntegerPower(math::IPowIOp op,
                                        PatternRewriter &rewriter) {
  using arith::CmpIPredicate;
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Type type = op.getType(), element = getElementTypeOrSelf(type);
  if (!isa<IntegerType>(element))
    return failure();
  Value zero =
      createScalarOrSplatConstant(builder, op.getLoc(), type, int64_t(0));
  Value one =
      createScalarOrSplatConstant(builder, op.getLoc(), type, int64_t(1));
  auto index = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value first = index(0), end = index(element.getIntOrFloatBitWidth()),
        step = index(1);
  auto loop = scf::ForOp::create(builder, first, end, step,
                                 ValueRange{one, op.getLhs(), op.getRhs()});

  builder.setInsertionPointToStart(loop.getBody());
  Value result = loop.getRegionIterArg(0), square = loop.getRegionIterArg(1),
        bits = loop.getRegionIterArg(2);
  Value isSet =
      arith::CmpIOp::create(builder, CmpIPredicate::ne,
                            arith::AndIOp::create(builder, bits, one), zero);
  Value product = arith::MulIOp::create(builder, result, square);
  scf::YieldOp::create(
      builder,
      ValueRange{arith::SelectOp::create(builder, isSet, product, result),
                 arith::MulIOp::create(builder, square, square),
                 arith::ShRUIOp::create(builder, bits, one)});

  // A negative power is a fraction, and so 0, unless the base is 1 or -1.
  builder.setInsertionPointAfter(loop);
  Value isNegative =
      arith::CmpIOp::create(builder, CmpIPredicate::slt, op.getRhs(), zero);
  Value isLarge =
      arith::CmpIOp::create(builder, CmpIPredicate::ne,
                            math::AbsIOp::create(builder, op.getLhs()), one);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(
      op, arith::AndIOp::create(builder, isNegative, isLarge), zero,
      loop.getResult(0));
  return success();
}

static Value combineAs(gpu::AllReduceOp op, OpBuilder &builder, Value first,
                       Value second) {
  if (std::optional<gpu::AllReduceOperation> kind = op.getOp())
    return vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(*kind), first, second);
  Block &body = op.getBody().front();
  IRMapping values;
  values.map(body.getArguments(), ValueRange{first, second});
  for (Operation &inner : body.without_terminator())
    builder.clone(inner, values);
  return values.lookupOrDefault(body.getTerminator()->getOperand(0));
}

/// Each thread publishes its value and then combines all of them, which holds
/// at any subgroup size. The expansion of upstream races on its result.
static void expandAllReduce(gpu::AllReduceOp op) {
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  std::optional<ArrayRef<int32_t>> sizes =
      kernel ? kernel.getKnownBlockSize() : std::nullopt;
  if (!sizes || op.getBody().getBlocks().size() > 1)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  builder.setInsertionPointToStart(&kernel.front());
  int64_t count = llvm::product_of(*sizes);
  Value values = kernel.addWorkgroupAttribution(
      MemRefType::get(
          count, op.getType(), AffineMap(),
          builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      op.getLoc());
  Value thread = index(0);
  for (gpu::Dimension dim :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    thread =
        arith::MulIOp::create(builder, thread, index((*sizes)[unsigned(dim)]));
    thread = arith::AddIOp::create(builder, thread,
                                   gpu::ThreadIdOp::create(builder, dim));
  }

  builder.setInsertionPoint(op);
  memref::StoreOp::create(builder, op.getValue(), values, thread);
  gpu::BarrierOp::create(builder);
  Value first = memref::LoadOp::create(builder, values, index(0));
  Value one = index(1), end = index(count);
  auto loop = scf::ForOp::create(
      builder, one, end, one, first,
      [&](OpBuilder &inside, Location loc, Value other, ValueRange sum) {
        Value value = memref::LoadOp::create(inside, loc, values, other);
        scf::YieldOp::create(inside, loc, combineAs(op, inside, sum[0], value));
      });
  gpu::BarrierOp::create(builder);
  op.replaceAllUsesWith(loop.getResult(0));
  op.erase();
}

namespace {
struct ExpandUnsupportedOps final
    : cg::impl::ExpandUnsupportedOpsPassBase<ExpandUnsupportedOps> {
  void runOnOperation() override {
    getOperation()->walk(expandAllReduce);
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isa<math::ClampFOp, math::IPowIOp, gpu::SubgroupReduceOp>(op))
        ops.push_back(op);
    });
    if (ops.empty())
      return;
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add(expandClamp).add(expandIntegerPower);
    populateGpuBreakDownSubgroupReducePatterns(patterns);
    if (target->subgroupSize) {
      populateGpuLowerSubgroupReduceToShufflePatterns(patterns,
                                                      target->subgroupSize);
      populateGpuLowerClusteredSubgroupReduceToShufflePatterns(
          patterns, target->subgroupSize);
    }
    if (failed(applyOpPatternsGreedily(
            ops, std::move(patterns),
            GreedyRewriteConfig().setStrictness(
                GreedyRewriteStrictness::ExistingAndNewOps))))
      signalPassFailure();
  }
};
} // namespace
