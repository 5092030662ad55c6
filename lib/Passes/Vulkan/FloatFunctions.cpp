#include "FloatFunctions.h"

#include <numbers>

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
  Value select(Value condition, Value then, Value otherwise) {
    return make<arith::SelectOp>(condition, then, otherwise);
  }
  Value add(Value lhs, Value rhs) { return make<arith::AddFOp>(lhs, rhs); }
  Value subtract(Value lhs, Value rhs) { return make<arith::SubFOp>(lhs, rhs); }
  Value multiply(Value lhs, Value rhs) { return make<arith::MulFOp>(lhs, rhs); }
  Value divide(Value lhs, Value rhs) { return make<arith::DivFOp>(lhs, rhs); }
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

/// 1 + x / first * (1 + x / (first + 1) * ...), which from 1 is exp(x).
static Value sumExponentialSeries(FloatWriter &out, Value x, int first,
                                  int last) {
  Value one = out.number(1), sum = one;
  for (int k = last; k >= first; --k)
    sum = out.make<math::FmaOp>(out.multiply(x, out.number(1.0 / k)), sum, one);
  return sum;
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
  Value result = sumExponentialSeries(out, r, /*first=*/1, /*last=*/13);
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

static LogicalResult expandIsFinite(math::IsFiniteOp op,
                                    PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value size = out.make<math::AbsFOp>(op.getOperand());
  rewriter.replaceOp(
      op, out.test(arith::CmpFPredicate::OLT, size, out.number(INFINITY)));
  return success();
}

/// Near 1, Vulkan bounds only the absolute error of a logarithm, so small
/// values take a series.
static Value selectBySize(FloatWriter &out, Value x, Value ofSmall,
                          Value ofLarge) {
  Value size = out.make<math::AbsFOp>(x);
  return out.select(out.test(arith::CmpFPredicate::OLT, size, out.number(0.5)),
                    ofSmall, ofLarge);
}

static LogicalResult expandExpM1(math::ExpM1Op op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value x = op.getOperand();
  Value ofSmall =
      out.multiply(x, sumExponentialSeries(out, x, /*first=*/2, /*last=*/9));
  Value power = out.make<math::ExpOp>(x);
  rewriter.replaceOp(
      op, selectBySize(out, x, ofSmall, out.subtract(power, out.number(1))));
  return success();
}

/// log(1 + x) is 2 (s + s^3 / 3 + ...), with s = x / (2 + x).
static LogicalResult expandLog1p(math::Log1pOp op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value x = op.getOperand(), s = out.divide(x, out.add(x, out.number(2)));
  Value square = out.multiply(s, s), sum = out.number(0);
  for (int power = 15; power > 0; power -= 2)
    sum = out.make<math::FmaOp>(sum, square, out.number(2.0 / power));
  Value ofLarge = out.make<math::LogOp>(out.add(x, out.number(1)));
  rewriter.replaceOp(op, selectBySize(out, x, out.multiply(s, sum), ofLarge));
  return success();
}

static LogicalResult expandAtanh(math::AtanhOp op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value x = op.getOperand(), size = out.make<math::AbsFOp>(x);
  Value rest = out.subtract(out.number(1), size);
  Value twice = out.make<math::Log1pOp>(out.divide(out.add(size, size), rest));
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, out.multiply(twice, out.number(0.5)), x);
  return success();
}

/// Both inverse functions are log(2 x) for a large `size`, whose square may
/// overflow.
static Value takeLogarithm(FloatWriter &out, Value size, Value excess) {
  Value ofLarge =
      out.add(out.make<math::LogOp>(size), out.number(std::numbers::ln2));
  Value isLarge = out.test(arith::CmpFPredicate::OGT, size, out.number(4096));
  return out.select(isLarge, ofLarge, out.make<math::Log1pOp>(excess));
}

static LogicalResult expandAsinh(math::AsinhOp op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value size = out.make<math::AbsFOp>(op.getOperand()), one = out.number(1);
  Value square = out.multiply(size, size);
  Value root = out.make<math::SqrtOp>(out.add(square, one));
  Value excess = out.add(size, out.divide(square, out.add(root, one)));
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, takeLogarithm(out, size, excess), op.getOperand());
  return success();
}

static LogicalResult expandAcosh(math::AcoshOp op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value x = op.getOperand(), one = out.number(1), less = out.subtract(x, one);
  Value root = out.make<math::SqrtOp>(out.multiply(less, out.add(x, one)));
  Value result = takeLogarithm(out, x, out.add(less, root));
  Value isDefined = out.test(arith::CmpFPredicate::OGE, x, one);
  rewriter.replaceOp(op, out.select(isDefined, result, out.number(NAN)));
  return success();
}

/// (exp(size) + sign * exp(-size)) / 2, which may be finite where exp is not.
static Value averageExponentials(FloatWriter &out, Value size, double sign) {
  Value half = out.number(0.5);
  Value root = out.make<math::ExpOp>(out.multiply(size, half));
  Value large = out.multiply(out.multiply(root, half), root);
  Value small = out.make<math::ExpOp>(out.make<arith::NegFOp>(size));
  return out.add(large, out.multiply(small, out.number(sign / 2)));
}

static LogicalResult expandCosh(math::CoshOp op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  rewriter.replaceOp(
      op, averageExponentials(out, out.make<math::AbsFOp>(op.getOperand()), 1));
  return success();
}

static LogicalResult expandSinh(math::SinhOp op, PatternRewriter &rewriter) {
  FloatWriter out(op, rewriter);
  Value size = out.make<math::AbsFOp>(op.getOperand()), one = out.number(1);
  // Near 0 the exponentials cancel.
  Value rise = out.make<math::ExpM1Op>(size);
  Value sum = out.add(rise, out.divide(rise, out.add(rise, one)));
  Value ofSmall = out.multiply(sum, out.number(0.5));
  Value isSmall = out.test(arith::CmpFPredicate::OLT, size, one);
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, out.select(isSmall, ofSmall, averageExponentials(out, size, -1)),
      op.getOperand());
  return success();
}

static LogicalResult expandCubeRoot(math::CbrtOp op,
                                    PatternRewriter &rewriter) {
  using enum arith::CmpFPredicate;
  FloatWriter out(op, rewriter);
  Value x = op.getOperand(), size = out.make<math::AbsFOp>(x),
        third = out.number(1.0 / 3);
  Value root =
      out.make<math::ExpOp>(out.multiply(out.make<math::LogOp>(size), third));
  // One of Newton's steps.
  Value error = out.subtract(root, out.divide(size, out.multiply(root, root)));
  root = out.make<math::CopySignOp>(
      out.subtract(root, out.multiply(error, third)), x);
  root = out.select(out.test(OGT, size, out.number(0)), root, x);
  rewriter.replaceOp(
      op, out.select(out.test(OLT, size, out.number(INFINITY)), root, x));
  return success();
}

static LogicalResult expandAtan2(math::Atan2Op op, PatternRewriter &rewriter) {
  using enum arith::CmpFPredicate;
  FloatWriter out(op, rewriter);
  Value y = op.getLhs(), x = op.getRhs(), zero = out.number(0),
        one = out.number(1);
  Value height = out.make<math::AbsFOp>(y), width = out.make<math::AbsFOp>(x);
  Value isSteep = out.test(OGT, height, width);
  Value less = out.select(isSteep, width, height),
        more = out.select(isSteep, height, width);
  Value slope = out.divide(less, more);
  slope = out.select(out.test(OEQ, less, more), one, slope);
  slope = out.select(out.test(OEQ, less, zero), zero, slope);
  Value angle = out.make<math::AtanOp>(slope);
  auto mirrorIf = [&](Value condition, double sum) {
    angle = out.select(condition, out.subtract(out.number(sum), angle), angle);
  };
  mirrorIf(isSteep, std::numbers::pi / 2);
  mirrorIf(out.test(OLT, out.make<math::CopySignOp>(one, x), zero),
           std::numbers::pi);
  angle = out.make<math::CopySignOp>(angle, y);
  rewriter.replaceOp(op,
                     out.select(out.test(UNO, x, y), out.number(NAN), angle));
  return success();
}

/// SPIR-V's remainder goes through a rounded quotient. This takes off the
/// divisor times the largest power of two that fits, which is exact, until none
/// does.
static LogicalResult expandRemainder(arith::RemFOp op,
                                     PatternRewriter &rewriter) {
  using enum arith::CmpFPredicate;
  FloatWriter out(op, rewriter);
  auto type = cast<FloatType>(out.type);
  Type word = out.getIntegerType(type.getWidth());
  Value zero = out.number(0), size = out.make<math::AbsFOp>(op.getLhs()),
        divisor = out.make<math::AbsFOp>(op.getRhs());
  Value isFinite = out.test(OLT, size, out.number(INFINITY));
  Value isDefined =
      out.make<arith::AndIOp>(isFinite, out.test(OGT, divisor, zero));
  auto takeBits = [&](Value value, int64_t mask) {
    Value bits = out.make<arith::BitcastOp>(word, value);
    return out.make<arith::AndIOp>(bits,
                                   out.make<arith::ConstantIntOp>(word, mask));
  };
  int64_t unit = int64_t{1} << (type.getFPMantissaWidth() - 1);
  Value fraction = takeBits(divisor, unit - 1);
  auto loop =
      scf::WhileOp::create(out, TypeRange(type), size, nullptr, nullptr);
  out.setInsertionPointToStart(loop.getBeforeBody());
  Value rest = loop.getBeforeArguments().front();
  scf::ConditionOp::create(
      out, out.make<arith::AndIOp>(isDefined, out.test(OGE, rest, divisor)),
      rest);
  out.setInsertionPointToStart(loop.getAfterBody());
  rest = loop.getAfterArguments().front();
  Value multiple = out.make<arith::BitcastOp>(
      type, out.make<arith::OrIOp>(takeBits(rest, -unit), fraction));
  Value half = out.multiply(multiple, out.number(0.5));
  scf::YieldOp::create(
      out, out.subtract(rest, out.select(out.test(OGT, multiple, rest), half,
                                         multiple)));
  out.setInsertionPointAfter(loop);
  Value result = out.make<math::CopySignOp>(loop.getResult(0), op.getLhs());
  rewriter.replaceOp(op, out.select(isDefined, result, out.number(NAN)));
  return success();
}

void cg::addFloatExpansions(RewritePatternSet &patterns) {
  patterns.add(expandAcosh)
      .add(expandAsinh)
      .add(expandAtan2)
      .add(expandAtanh)
      .add(expandCosh)
      .add(expandCubeRoot)
      .add(expandExpM1)
      .add(expandIsFinite)
      .add(expandLog1p)
      .add(expandPower)
      .add(expandRemainder)
      .add(expandSineAndCosine)
      .add(expandSinh)
      .add(expandTruncation)
      .add(expandWideExp);
}
