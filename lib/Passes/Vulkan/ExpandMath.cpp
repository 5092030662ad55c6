#include "cg/Passes/Vulkan/Passes.h"

#include "mlir/Dialect/Math/Transforms/Passes.h"

#include <numbers>

namespace cg {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "cg/Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Writes arithmetic on one float type.
struct FloatWriter : ImplicitLocOpBuilder {
  FloatWriter(Operation *op, PatternRewriter &rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter),
        type(op->getOperand(0).getType()) {}

  template <typename OpT, typename... Operands>
  Value make(Operands... operands) {
    return OpT::create(*this, operands...);
  }
  Value number(double value) {
    return make<arith::ConstantOp>(getFloatAttr(type, value));
  }
  Value test(arith::CmpFPredicate predicate, Value lhs, Value rhs) {
    return make<arith::CmpFOp>(predicate, lhs, rhs);
  }
  Value isInteger(Value value) {
    return test(arith::CmpFPredicate::OEQ, make<math::FloorOp>(value), value);
  }

  Type type;
};
} // namespace

/// GLSL leaves a power undefined unless its base is positive.
static LogicalResult expandPower(math::PowFOp op, PatternRewriter &rewriter) {
  using enum arith::CmpFPredicate;
  FloatWriter out(op, rewriter);
  Value x = op.getLhs(), y = op.getRhs();
  Value zero = out.number(0), one = out.number(1);
  Value size = out.make<math::AbsFOp>(x);
  Value power = out.make<math::ExpOp>(
      out.make<arith::MulFOp>(y, out.make<math::LogOp>(size)));
  auto where = [&](Value condition, Value value) {
    power = out.make<arith::SelectOp>(condition, value, power);
  };
  Value ofZero = out.make<arith::SelectOp>(out.test(OLT, y, zero),
                                           out.number(INFINITY), zero);
  where(out.test(OEQ, size, zero), ofZero);
  where(out.test(UNO, y, y), y);
  where(out.test(OEQ, size, one), one);
  Value isEven = out.isInteger(out.make<arith::MulFOp>(y, out.number(0.5)));
  Value ofOdd = out.make<math::CopySignOp>(power, x);
  Value isFinite = out.test(OLT, size, out.number(INFINITY));
  Value hasNoRoot = out.make<arith::AndIOp>(out.test(OLT, x, zero), isFinite);
  Value ofFraction =
      out.make<arith::SelectOp>(hasNoRoot, out.number(NAN), power);
  Value ofOther =
      out.make<arith::SelectOp>(out.isInteger(y), ofOdd, ofFraction);
  power = out.make<arith::SelectOp>(isEven, power, ofOther);
  where(out.test(OEQ, y, zero), one);
  rewriter.replaceOp(op, power);
  return success();
}

/// `n` is a whole number, and the result a normal f64.
static Value makePowerOfTwo(FloatWriter &out, Value n) {
  constexpr int64_t bias = 1023, fractionBits = 52;
  Value exponent = out.make<arith::FPToSIOp>(
      out.getI64Type(), out.make<arith::AddFOp>(n, out.number(bias)));
  Value shift = out.make<arith::ConstantIntOp>(fractionBits, 64);
  return out.make<arith::BitcastOp>(out.type,
                                    out.make<arith::ShLIOp>(exponent, shift));
}

/// GLSL has no exp of f64. With x = n ln 2 + r, it is 2^n times a series in r.
static LogicalResult expandWideExp(math::ExpOp op, PatternRewriter &rewriter) {
  using enum arith::CmpFPredicate;
  if (!op.getType().isF64())
    return failure();
  FloatWriter out(op, rewriter);
  // Beyond these the result is zero or infinite.
  Value x = op.getOperand(), least = out.number(-746), most = out.number(710);
  Value r = out.make<arith::SelectOp>(out.test(OGT, x, least), x, least);
  r = out.make<arith::SelectOp>(out.test(OLT, r, most), r, most);
  auto floorOf = [&](Value value, double factor) {
    return out.make<math::FloorOp>(
        out.make<math::FmaOp>(value, out.number(factor), out.number(0.5)));
  };
  Value n = floorOf(r, std::numbers::log2e);
  // The first part of ln 2 is short enough for its product to be exact.
  for (double part : {0x1.62e42feep-1, 0x1.a39ef35793c76p-33})
    r = out.make<math::FmaOp>(n, out.number(-part), r);
  constexpr int terms = 13;
  Value one = out.number(1), result = one;
  for (int k = terms; k > 0; --k)
    result = out.make<math::FmaOp>(
        out.make<arith::MulFOp>(r, out.number(1.0 / k)), result, one);
  // 2^n itself may be out of range.
  Value half = floorOf(n, 0.5);
  for (Value part : {half, out.make<arith::SubFOp>(n, half)})
    result = out.make<arith::MulFOp>(result, makePowerOfTwo(out, part));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, out.test(UNO, x, x), x,
                                               result);
  return success();
}

static LogicalResult expandTruncation(math::TruncOp op,
                                      PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, out.make<math::FloorOp>(out.make<math::AbsFOp>(op.getOperand())),
      op.getOperand());
  return success();
}

static LogicalResult expandSineAndCosine(math::SincosOp op,
                                         PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value sine = out.make<math::SinOp>(op.getOperand());
  rewriter.replaceOp(op, {sine, out.make<math::CosOp>(op.getOperand())});
  return success();
}

static LogicalResult expandIsNormal(math::IsNormalOp op,
                                    PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  const llvm::fltSemantics &format =
      cast<FloatType>(out.type).getFloatSemantics();
  Value size = out.make<math::AbsFOp>(op.getOperand());
  Value least =
      out.number(APFloat::getSmallestNormalized(format).convertToDouble());
  Value isLarge = out.test(arith::CmpFPredicate::OGE, size, least);
  rewriter.replaceOpWithNewOp<arith::AndIOp>(
      op, isLarge,
      out.test(arith::CmpFPredicate::OLT, size, out.number(INFINITY)));
  return success();
}

static LogicalResult expandIsFinite(math::IsFiniteOp op,
                                    PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value size = out.make<math::AbsFOp>(op.getOperand());
  rewriter.replaceOp(
      op, out.test(arith::CmpFPredicate::OLT, size, out.number(INFINITY)));
  return success();
}

/// GLSL has these for f64 too.
static bool isAlgebraic(Operation *op) {
  return isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
             math::FmaOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
             math::IsNormalOp, math::RoundEvenOp, math::RoundOp, math::RsqrtOp,
             math::SqrtOp, math::TruncOp>(op);
}

namespace {
struct ExpandMath final : cg::impl::ExpandMathPassBase<ExpandMath> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    all.add(expandPower).add(expandTruncation).add(expandSineAndCosine);
    all.add(expandIsNormal).add(expandIsFinite).add(expandWideExp);
    math::populateExpansionPatterns(
        all, {"acosh", "asinh", "atanh", "cosh", "exp2", "fpowi", "sinh"});
    populateMathPolynomialApproximationPatterns(all, [](StringRef name) {
      return llvm::is_contained(
          {"math.acos", "math.asin", "math.atan", "math.atan2", "math.cbrt",
           "math.erf", "math.erfc", "math.expm1", "math.log1p", "math.tanh"},
          name);
    });
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
          isa<math::FmaOp>(op))
        return WalkResult::advance();
      if (op->getOperand(0).getType().isF64() && !isAlgebraic(op) &&
          !isa<math::ExpOp>(op))
        return emitError(op->getLoc())
               << "Vulkan has no '" << op->getName() << "' of f64";
      if (!isa<VectorType>(op->getOperand(0).getType()))
        ops.push_back(op);
      return WalkResult::advance();
    });
    if (result.wasInterrupted() ||
        failed(applyOpPatternsGreedily(
            ops, patterns,
            GreedyRewriteConfig().setStrictness(
                GreedyRewriteStrictness::ExistingAndNewOps))))
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
