#include "Passes.h"

#include "Dialect/Targets.h"
#include "Expansions.h"
#include "Passes/Distribute/Conversions.h"
#include "Passes/Plan/Reductions.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDUNSUPPORTEDOPSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value high = arith::MinimumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                         op.getMax(), op.getFastmath());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, high, op.getMin(),
                                                 op.getFastmath());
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

/// Small constant powers are products. The libraries' own integer powers lose
/// a bit at each doubling, overflow before they divide, and take only an i32.
static LogicalResult expandFloatPower(math::FPowIOp op,
                                      PatternRewriter &rewriter) {
  constexpr uint64_t maxFactors = 4;
  // Vulkan has its own.
  if (const Target *target = findTargetOf(op);
      target && target->api == Api::Vulkan)
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Type element = getElementTypeOrSelf(op.getType());
  Value base = op.getLhs();
  if (element.getIntOrFloatBitWidth() < 32)
    base = convertFloat(builder, base, builder.getF32Type());
  Value power = base, exponent = op.getRhs();
  if (APInt count; matchPattern(exponent, m_ConstantInt(&count)) &&
                   count.isStrictlyPositive() && count.ule(maxFactors)) {
    while (!(--count).isZero())
      power = arith::MulFOp::create(builder, power, base, op.getFastmath());
  } else {
    // As a float, a large exponent would lose its parity.
    Value size = math::AbsFOp::create(builder, base);
    Value real = arith::SIToFPOp::create(builder, base.getType(), exponent);
    power = math::PowFOp::create(builder, size, real, op.getFastmath());
    Value isOdd = exponent;
    if (!getElementTypeOrSelf(exponent).isInteger(1))
      isOdd = arith::TruncIOp::create(
          builder, withElement(exponent.getType(), builder.getI1Type()),
          exponent);
    power = arith::SelectOp::create(
        builder, isOdd, math::CopySignOp::create(builder, power, base), power);
  }
  rewriter.replaceOp(op, convertFloat(builder, power, element));
  return success();
}

/// LLVM's `sincos` is the hardware's approximation, where there is one.
static LogicalResult expandSincos(math::SincosOp op,
                                  PatternRewriter &rewriter) {
  Value sine = math::SinOp::create(rewriter, op.getLoc(), op.getOperand(),
                                   op.getFastmath());
  Value cosine = math::CosOp::create(rewriter, op.getLoc(), op.getOperand(),
                                     op.getFastmath());
  rewriter.replaceOp(op, {sine, cosine});
  return success();
}

/// Upstream would start from 0, which a sum of negative zeros is not.
static void startFromNegativeZero(vector::ReductionOp op) {
  if (op.getAcc() || op.getKind() != vector::CombiningKind::ADD ||
      !isa<FloatType>(op.getType()))
    return;
  OpBuilder builder(op.isMasked() ? op->getParentOp() : op);
  op.getAccMutable().assign(arith::ConstantOp::create(
      builder, op.getLoc(), getNeutralValue(op.getKind(), op.getType())));
}

namespace {
struct ExpandUnsupportedOps final
    : cg::impl::ExpandUnsupportedOpsPassBase<ExpandUnsupportedOps> {
  void runOnOperation() override {
    Operation *root = getOperation();
    if (failed(expandAllReductions(root)) || failed(expandSubgroupOps(root)) ||
        failed(expandRoundings(root)))
      return signalPassFailure();
    expandAtomics(root);
    root->walk(startFromNegativeZero);
    SmallVector<Operation *> ops = listOps(root, [](Operation *op) {
      return isa<math::ClampFOp, math::FPowIOp, math::IPowIOp, math::IsInfOp,
                 math::IsNormalOp, math::SincosOp>(op) ||
             isTrivialComparison(op) || convertsToBit(op);
    });
    RewritePatternSet patterns(&getContext());
    patterns.add(expandClamp)
        .add(expandFloatPower)
        .add(expandIntegerPower)
        .add(expandIsInfinite)
        .add(expandIsNormal)
        .add(expandSincos)
        .add(expandConversionToBit<arith::FPToSIOp>)
        .add(expandConversionToBit<arith::FPToUIOp>)
        .add(foldComparison);
    if (failed(applyOpPatternsGreedily(
            ops, std::move(patterns),
            GreedyRewriteConfig().setStrictness(
                GreedyRewriteStrictness::ExistingAndNewOps))))
      signalPassFailure();
  }
};
} // namespace
