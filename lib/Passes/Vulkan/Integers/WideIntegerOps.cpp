#include "Passes/Vulkan/Math/Arithmetic.h"
#include "WideIntegers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

static Term getSize(Term x) { return x.unless(x < 0, -x); }

/// Vulkan counts the bits of an i32 only.
template <typename OpT>
static Term countBits(Term x) {
  int words = x.getWidth() / 32;
  Term count = x.like(0).resize(32);
  for (int i = 0; i < words; ++i) {
    int word =
        std::is_same_v<OpT, math::CountLeadingZerosOp> ? words - 1 - i : i;
    Term sum = count + (x >> 32 * word).resize(32).template apply<OpT>();
    count = std::is_same_v<OpT, math::CtPopOp>
                ? sum
                : count.unless(count.equals(32 * i), sum);
  }
  return count.resize(x.getWidth());
}

/// The unsigned quotient and remainder of two i64.
static Terms divideUnsigned(Term x, Term y) {
  auto divideHalves = [&]() -> Terms {
    Term a = x.resize(32), b = y.resize(32);
    return {a.apply<arith::DivUIOp>(b).resize(64),
            a.apply<arith::RemUIOp>(b).resize(64)};
  };
  // The dividend's bits move into the remainder, and the quotient's follow.
  auto step = [&](const Terms &state) -> Terms {
    Term bits = state[0], rest = (state[1] + state[1]) | (bits < 0).resize(64);
    Term fits = ~rest.isBelow(y);
    return {(bits + bits) | fits.resize(64), rest.unless(fits, rest - y),
            state[2] + 1};
  };
  return branch((x | y).isBelow(int64_t{1} << 32), divideHalves,
                [&]() -> Terms {
                  Terms state = repeatWhile(
                      {x, x.like(0), x.like(0).resize(32)},
                      [](const Terms &state) { return state[2] < 64; }, step);
                  return {state[0], state[1]};
                });
}

static Terms divideSigned(Term x, Term y) {
  Term size = getSize(x);
  Terms sizes = divideUnsigned(size, getSize(y));
  return {sizes[0].unless((x ^ y) < 0, -sizes[0]),
          sizes[1].unless(x < 0, -sizes[1])};
}

/// The upper 64 bits of the product of two unsigned i64.
static Term multiplyHigh(Term x, Term y) {
  Term xLow = x & UINT32_MAX, xHigh = x >> 32, yLow = y & UINT32_MAX,
       yHigh = y >> 32;
  Term middle = xHigh * yLow + (xLow * yLow >> 32);
  Term carry = (xLow * yHigh + (middle & UINT32_MAX)) >> 32;
  return xHigh * yHigh + (middle >> 32) + carry;
}

/// The ops that upstream cannot do on pairs.
static Terms expandForPairs(Operation *op, const Terms &x) {
  Type result = op->getResult(0).getType();
  return TypeSwitch<Operation *, Terms>(op)
      .Case(
          [&](arith::DivUIOp) { return Terms{divideUnsigned(x[0], x[1])[0]}; })
      .Case(
          [&](arith::RemUIOp) { return Terms{divideUnsigned(x[0], x[1])[1]}; })
      .Case([&](arith::DivSIOp) { return Terms{divideSigned(x[0], x[1])[0]}; })
      .Case([&](arith::RemSIOp) { return Terms{divideSigned(x[0], x[1])[1]}; })
      // Upstream's conversions round twice.
      .Case<arith::SIToFPOp, arith::UIToFPOp>([&](auto) {
        return result.isF32() ? Terms{ieee::fromInteger(
                                    x[0], isa<arith::SIToFPOp>(op), result)}
                              : Terms();
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto) {
        return x[0].getType().isF32() ? Terms{ieee::toInteger(x[0], 64)}
                                      : Terms();
      })
      .Case([&](arith::AddUIExtendedOp) {
        Term sum = x[0] + x[1];
        return Terms{sum, sum.isBelow(x[0])};
      })
      .Case([&](arith::MulUIExtendedOp) {
        return Terms{x[0] * x[1], multiplyHigh(x[0], x[1])};
      })
      .Case([&](arith::MulSIExtendedOp) {
        Term high = multiplyHigh(x[0], x[1]);
        high = high.unless(x[0] < 0, high - x[1]);
        return Terms{x[0] * x[1], high.unless(x[1] < 0, high - x[0])};
      })
      .Default(Terms());
}

static Terms expandBitOp(Operation *op, const Terms &x) {
  return TypeSwitch<Operation *, Terms>(op)
      .Case([&](math::AbsIOp) { return Terms{getSize(x[0])}; })
      .Case<math::CountLeadingZerosOp, math::CountTrailingZerosOp,
            math::CtPopOp>(
          [&](auto count) { return Terms{countBits<decltype(count)>(x[0])}; })
      .Default(Terms());
}

bool cg::needsEmulation(Operation *op, unsigned width, const Target &target) {
  auto hasType = [&](auto matches) {
    return llvm::any_of(op->getOperandTypes(), matches) ||
           llvm::any_of(op->getResultTypes(), matches);
  };
  // An index is held as an i64 is, so a cast between them only moves bits.
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return false;
  if (width == 64 && target.hasWideTypes && hasType(llvm::IsaPred<FloatType>))
    return false;
  return hasType([&](Type type) { return type.isInteger(width); });
}

void cg::expandWideIntegerOp(Operation *op, const Target &target) {
  if (op->getNumOperands() == 0 || op->getNumResults() == 0)
    return;
  Type type = op->getOperand(0).getType();
  if (isa_and_present<math::MathDialect>(op->getDialect())) {
    if (type.isInteger(64) || type.isInteger(128))
      expandOp(op, [&](const Terms &x) { return expandBitOp(op, x); });
  } else if (target.emulatesI64 && needsEmulation(op, 64, target)) {
    expandOp(op, [&](const Terms &x) { return expandForPairs(op, x); });
  }
}
