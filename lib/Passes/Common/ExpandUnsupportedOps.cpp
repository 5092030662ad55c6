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

/// Compares the size of `value` with the number that `pick` takes from its
/// format.
static Value compareSize(PatternRewriter &rewriter, Value value,
                         arith::CmpFPredicate predicate,
                         APFloat (*pick)(const llvm::fltSemantics &, bool)) {
  Location loc = value.getLoc();
  auto element = cast<FloatType>(getElementTypeOrSelf(value));
  Value bound = createScalarOrSplatConstant(
      rewriter, loc, value.getType(), pick(element.getFloatSemantics(), false));
  return arith::CmpFOp::create(rewriter, loc, predicate,
                               math::AbsFOp::create(rewriter, loc, value),
                               bound);
}

static LogicalResult expandIsInfinite(math::IsInfOp op,
                                      PatternRewriter &rewriter) {
  rewriter.replaceOp(op, compareSize(rewriter, op.getOperand(),
                                     arith::CmpFPredicate::OGT,
                                     APFloat::getLargest));
  return success();
}

static LogicalResult expandIsNormal(math::IsNormalOp op,
                                    PatternRewriter &rewriter) {
  using enum arith::CmpFPredicate;
  Value isLarge = compareSize(rewriter, op.getOperand(), OGE,
                              APFloat::getSmallestNormalized);
  rewriter.replaceOpWithNewOp<arith::AndIOp>(
      op, isLarge,
      compareSize(rewriter, op.getOperand(), OLE, APFloat::getLargest));
  return success();
}

static bool isTrivialComparison(Operation *op) {
  using enum arith::CmpFPredicate;
  auto comparison = dyn_cast<arith::CmpFOp>(op);
  return comparison && llvm::is_contained({AlwaysFalse, AlwaysTrue},
                                          comparison.getPredicate());
}

static LogicalResult foldComparison(arith::CmpFOp op,
                                    PatternRewriter &rewriter) {
  if (!isTrivialComparison(op))
    return failure();
  APInt answer(1, op.getPredicate() == arith::CmpFPredicate::AlwaysTrue);
  rewriter.replaceOp(op, createScalarOrSplatConstant(rewriter, op.getLoc(),
                                                     op.getType(), answer));
  return success();
}

static bool convertsToBit(Operation *op) {
  return isa<arith::FPToSIOp, arith::FPToUIOp>(op) &&
         getElementTypeOrSelf(op->getOperand(0)).isBF16() &&
         getElementTypeOrSelf(op->getResult(0)).isInteger(1);
}

/// AMD's backend cannot do that for a bf16. Whatever is out of range is poison.
template <typename OpT>
static LogicalResult expandConversionToBit(OpT op, PatternRewriter &rewriter) {
  if (!convertsToBit(op))
    return failure();
  rewriter.replaceOp(op,
                     compareSize(rewriter, op.getIn(),
                                 arith::CmpFPredicate::OGE, APFloat::getOne));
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

/// Rounds to nearest, and steps to the neighbour on the other side of the exact
/// value where the mode asks for that one.
static WalkResult expandRoundingMode(arith::TruncFOp op) {
  using enum arith::CmpFPredicate;
  using enum arith::RoundingMode;
  arith::RoundingMode mode = op.getRoundingmode().value_or(to_nearest_even);
  op.removeRoundingmodeAttr();
  if (mode == to_nearest_even)
    return WalkResult::advance();
  auto narrow = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  if (!APFloat::semanticsHasInf(narrow.getFloatSemantics()))
    return emitError(op.getLoc())
           << "cannot round " << stringifyEnum(mode) << " to " << narrow
           << ", which has no infinity";
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value exact = op.getIn();
  Type wide = exact.getType(), bits = builder.getIntegerType(narrow.getWidth());
  if (auto vector = dyn_cast<VectorType>(wide))
    bits = vector.clone(bits);
  auto size = [&](Value value) -> Value {
    return math::AbsFOp::create(builder, value);
  };
  auto test = [&](arith::CmpFPredicate predicate, Value a, Value b) -> Value {
    return arith::CmpFOp::create(builder, predicate, a, b);
  };
  Value nearest = builder.clone(*op)->getResult(0);
  Value back = arith::ExtFOp::create(builder, wide, nearest);
  Value isLarger = test(OGT, size(back), size(exact));
  Value down = createScalarOrSplatConstant(builder, op.getLoc(), bits, -1);
  Value up = createScalarOrSplatConstant(builder, op.getLoc(), bits, 1);
  Value step = arith::SelectOp::create(builder, isLarger, down, up);
  Value other = arith::BitcastOp::create(
      builder, op.getType(),
      arith::AddIOp::create(
          builder, arith::BitcastOp::create(builder, bits, nearest), step));
  Value takesOther = isLarger;
  if (mode == upward || mode == downward) {
    takesOther = test(mode == upward ? OLT : OGT, back, exact);
  } else if (mode == to_nearest_away) {
    Value below = arith::SubFOp::create(builder, size(exact), size(back));
    Value far = size(arith::ExtFOp::create(builder, wide, other));
    Value above = arith::SubFOp::create(builder, far, size(exact));
    Value isTie = test(OEQ, below, above);
    takesOther = arith::AndIOp::create(builder, isTie,
                                       test(OLT, size(back), size(exact)));
  }
  op.replaceAllUsesWith(
      arith::SelectOp::create(builder, takesOther, other, nearest).getResult());
  op.erase();
  return WalkResult::advance();
}

static Value combineAs(gpu::AllReduceOp op, OpBuilder &builder, Value first,
                       Value second) {
  if (std::optional<gpu::AllReduceOperation> kind = op.getOp())
    return vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(*kind), first, second);
  IRMapping values;
  values.map(op.getBody().getArguments(), ValueRange{first, second});
  if (op.getBody().hasOneBlock()) {
    Block &body = op.getBody().front();
    for (Operation &inner : body.without_terminator())
      builder.clone(inner, values);
    return values.lookupOrDefault(body.getTerminator()->getOperand(0));
  }
  auto copy = scf::ExecuteRegionOp::create(builder, op.getLoc(), op.getType());
  op.getBody().cloneInto(&copy.getRegion(), values);
  for (Block &block : copy.getRegion())
    if (auto exit = dyn_cast<gpu::YieldOp>(block.getTerminator()))
      IRRewriter(exit).replaceOpWithNewOp<scf::YieldOp>(exit, exit.getValues());
  return copy.getResult(0);
}

/// Combines in a tree in `values`, which has an element for each thread. That
/// holds at any subgroup size; the expansion of upstream races on its result.
static void expandAllReduce(gpu::AllReduceOp op, Value values) {
  using arith::CmpIPredicate;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  std::optional<ArrayRef<int32_t>> sizes =
      op->getParentOfType<gpu::GPUFuncOp>().getKnownBlockSize();
  Value zero = index(0), thread = zero, count = index(1);
  for (gpu::Dimension dim :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    Value size = sizes ? index((*sizes)[unsigned(dim)])
                       : gpu::BlockDimOp::create(builder, dim);
    count = builder.createOrFold<arith::MulIOp>(count, size);
    thread = builder.createOrFold<arith::MulIOp>(thread, size);
    thread = builder.createOrFold<arith::AddIOp>(
        gpu::ThreadIdOp::create(builder, dim), thread);
  }
  memref::StoreOp::create(builder, op.getValue(), values, thread);
  gpu::BarrierOp::create(builder);
  int64_t capacity = cast<MemRefType>(values.getType()).getNumElements();
  for (int64_t distance = 1; distance < capacity; distance *= 2) {
    Value other = arith::AddIOp::create(builder, thread, index(distance));
    Value place = arith::RemUIOp::create(builder, thread, index(2 * distance));
    Value leads =
        arith::CmpIOp::create(builder, CmpIPredicate::eq, place, zero);
    Value hasPartner =
        arith::CmpIOp::create(builder, CmpIPredicate::ult, other, count);
    scf::IfOp::create(
        builder, arith::AndIOp::create(builder, leads, hasPartner),
        [&](OpBuilder &inside, Location loc) {
          Value first = memref::LoadOp::create(inside, loc, values, thread);
          Value second = memref::LoadOp::create(inside, loc, values, other);
          memref::StoreOp::create(inside, loc,
                                  combineAs(op, inside, first, second), values,
                                  thread);
          scf::YieldOp::create(inside, loc);
        });
    gpu::BarrierOp::create(builder);
  }
  op.replaceAllUsesWith(
      memref::LoadOp::create(builder, values, zero).getResult());
  // The next reduction uses the buffer again.
  gpu::BarrierOp::create(builder);
  op.erase();
}

/// The reductions of one type share a buffer.
static WalkResult expandAllReductions(gpu::GPUFuncOp kernel) {
  DenseMap<Type, Value> buffers;
  return kernel.walk([&](gpu::AllReduceOp op) {
    std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownBlockSize();
    const Target *target = sizes ? nullptr : getTarget(kernel);
    if (!sizes && !target)
      return WalkResult::interrupt();
    Value &values = buffers[op.getType()];
    if (!values)
      values = kernel.addWorkgroupAttribution(
          MemRefType::get(sizes ? llvm::product_of(*sizes) : target->maxThreads,
                          op.getType(), AffineMap(),
                          gpu::AddressSpaceAttr::get(
                              op.getContext(), gpu::AddressSpace::Workgroup)),
          op.getLoc());
    expandAllReduce(op, values);
    return WalkResult::advance();
  });
}

namespace {
struct ExpandUnsupportedOps final
    : cg::impl::ExpandUnsupportedOpsPassBase<ExpandUnsupportedOps> {
  void runOnOperation() override {
    if (getOperation()->walk(expandAllReductions).wasInterrupted() ||
        getOperation()->walk(expandRoundingMode).wasInterrupted())
      return signalPassFailure();
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isa<math::ClampFOp, math::IPowIOp, math::IsInfOp, math::IsNormalOp,
              gpu::SubgroupReduceOp>(op) ||
          isTrivialComparison(op) || convertsToBit(op))
        ops.push_back(op);
    });
    if (ops.empty())
      return;
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add(expandClamp)
        .add(expandIntegerPower)
        .add(expandIsInfinite)
        .add(expandIsNormal)
        .add(expandConversionToBit<arith::FPToSIOp>)
        .add(expandConversionToBit<arith::FPToUIOp>)
        .add(foldComparison);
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
