#include "Arithmetic.h"

using namespace mlir;
using namespace cg;

/// A quotient or a root grows by this many bits in a step. The device estimates
/// them, and the exact remainder carries its error to the next step.
constexpr int bitsOfStep = 12;

static Term toReal(Term integer, const FloatFormat &format) {
  return integer.convert<arith::SIToFPOp>(format.type);
}

static Term toNearestWord(Term real) {
  return real.apply<math::RoundEvenOp>().convert<arith::FPToSIOp>(
      real.getBuilder().getIntegerType(real.getWidth()));
}

/// `estimate` has one bit more than the format, and is less than 1 away from
/// the exact significand. `rest` is negative if it is above that, and zero if
/// it is equal.
static Term roundEstimate(const FloatFormat &format, Term estimate, Term rest,
                          Term exponent) {
  Term below = estimate.unless(rest < 0, estimate - 1);
  Term aligned = below << (format.getLeadingBit() - format.precision);
  return format.round((aligned | 1).unless(rest.equals(0), aligned), exponent);
}

/// Two small numbers are added in units of the least subnormal. A sum that is
/// subnormal is exact, and beside a larger number a subnormal is lost anyway.
Term ieee::add(Term x, Term y) {
  FloatBits a(x), b(y);
  const FloatFormat &format = a.format;
  int64_t unit = format.getUnit();
  int64_t rise = (format.bias + format.precision - 2) * unit;
  auto enlarge = [&](const FloatBits &parts) {
    Term size = (parts.size + rise)
                    .unless(parts.size < unit,
                            format.toBits(toReal(parts.size, format)));
    return format.fromBits(size | parts.sign);
  };
  Term first = enlarge(a);
  FloatBits sum(first + enlarge(b));
  Term size =
      (sum.size - rise)
          .unless(sum.getAbsolute() < unit,
                  sum.getAbsolute().atMost(unit).convert<arith::FPToSIOp>(
                      sum.size.getType()));
  Term areSmall =
      a.size.apply<arith::MaxUIOp>(b.size) < (format.precision + 3) * unit;
  return (x + y).unless(areSmall, format.fromBits(size | sum.sign));
}

/// The result of a product or quotient whose operands need not be finite.
static Term finishProduct(const FloatBits &a, const FloatBits &b, Term size,
                          Term isZero, Term isInfinite) {
  size = size.unless(isZero, 0).unless(isInfinite, a.format.getInfinity());
  return a.format.fromBits(size | (a.sign ^ b.sign))
      .unless(a.isNan() | b.isNan() | (isZero & isInfinite), NAN);
}

Term ieee::multiply(Term x, Term y) {
  FloatBits a(x), b(y);
  int width = a.format.wordWidth, spare = width - a.format.precision;
  auto [first, firstExponent] = a.normalize();
  auto [second, secondExponent] = b.normalize();
  first = first << spare;
  auto product =
      arith::MulUIExtendedOp::create(x.getBuilder(), first, second << spare);
  Term high = x.like(product.getHigh());
  high = (high | 1).unless(x.like(product.getLow()).equals(0), high);
  return finishProduct(
      a, b,
      a.format.roundInteger(high, firstExponent + secondExponent - (width - 2)),
      a.isZero() | b.isZero(), a.isInfinite() | b.isInfinite());
}

Term ieee::divide(Term x, Term y) {
  FloatBits a(x), b(y);
  const FloatFormat &format = a.format;
  auto [dividend, exponent] = a.normalize();
  auto [divisor, divisorExponent] = b.normalize();
  Term isLess = dividend < divisor;
  Term rest = dividend.unless(isLess, dividend << 1), quotient = rest.like(0);
  exponent = exponent.unless(isLess, exponent - 1) - divisorExponent;
  Term reciprocal = x.like(1) / toReal(divisor, format);
  for (int missing = format.precision; missing > 0; missing -= bitsOfStep) {
    int bits = std::min(missing, bitsOfStep);
    Term digit =
        toNearestWord(toReal(rest, format) * (reciprocal * (1 << bits)));
    rest = (rest << bits) - digit * divisor;
    quotient = (quotient << bits) + digit;
  }
  return finishProduct(a, b, roundEstimate(format, quotient, rest, exponent),
                       a.isZero() | b.isInfinite(),
                       a.isInfinite() | b.isZero());
}

Term ieee::remainder(Term x, Term y) {
  FloatBits a(x), b(y);
  const FloatFormat &format = a.format;
  auto [dividend, exponent] = a.normalize();
  auto [divisor, divisorExponent] = b.normalize();
  Term rest =
      repeatWhile(
          {dividend.apply<arith::RemUIOp>(divisor), exponent - divisorExponent},
          [](const Terms &state) { return state[1] > 0; },
          [&](const Terms &state) -> Terms {
            Term bits = state[1].atMost(format.wordWidth - format.precision);
            return {(state[0] << bits).apply<arith::RemUIOp>(divisor),
                    state[1] - bits};
          })
          .front();
  Term size =
      format.roundInteger(rest, divisorExponent - (format.precision - 1))
          .unless(rest.equals(0), 0)
          .unless(a.size < b.size, a.size);
  return format.fromBits(size | a.sign)
      .unless(~a.isFinite() | b.isZero() | b.isNan(), NAN);
}

Term ieee::sqrt(Term x) {
  FloatBits a(x);
  const FloatFormat &format = a.format;
  auto [square, exponent] = a.normalize();
  // The square has twice as many bits after its point as the root. It outgrows
  // a word, but its difference from the root's square does not.
  int known = format.precision / 2;
  square = square << ((exponent & 1) + (2 * known - format.precision + 1));
  Term root = toNearestWord(toReal(square, format).apply<math::SqrtOp>());
  for (; known < format.precision; known += bitsOfStep) {
    int bits = std::min(format.precision - known, bitsOfStep);
    Term step = toReal(square - root * root, format) / toReal(root, format);
    root = (root << bits) + toNearestWord(step * (1 << (bits - 1)));
    square = square << 2 * bits;
  }
  Term size = roundEstimate(format, root, square - root * root,
                            exponent.apply<arith::ShRSIOp>(1));
  return format.fromBits(size)
      .unless(~a.isFinite(), x)
      .unless(a.isNegative(), NAN)
      .unless(a.isZero(), x);
}

/// Keeps in the last bit whether any were lost.
static Term shiftRightSticky(Term value, Term amount) {
  amount = amount.atMost(value.getWidth() - 1).resize(value.getWidth());
  Term kept = value >> amount;
  return (kept | 1).unless((kept << amount).equals(value), kept);
}

Term ieee::fma(Term x, Term y, Term z) {
  FloatBits a(x), b(y), c(z);
  const FloatFormat &format = a.format;
  // Both terms end three bits below the top of two words, which leaves room for
  // a carry and a sign.
  int width = 2 * format.wordWidth, top = width - 3;
  auto [first, firstExponent] = a.normalize();
  auto [second, secondExponent] = b.normalize();
  auto [third, thirdExponent] = c.normalize();
  Term isZero = a.isZero() | b.isZero(), productSign = a.sign ^ b.sign;
  Term product = (first.resize(width) * second.resize(width))
                 << (top - 2 * format.precision);
  Term addend = third.resize(width) << (top - format.precision);
  Term productExponent = firstExponent + secondExponent + 1;
  Term exponent = productExponent.atLeast(thirdExponent);
  product = shiftRightSticky(product, exponent - productExponent);
  addend =
      shiftRightSticky(addend, exponent - thirdExponent).unless(c.isZero(), 0);
  Term agrees = productSign.equals(c.sign);
  Term sum = product + (-addend).unless(agrees, addend);
  Term bits =
      format.roundInteger(sum.unless(sum < 0, -sum), exponent - (top - 1)) |
      productSign.unless(sum < 0, c.sign);

  Term isInfinite = a.isInfinite() | b.isInfinite();
  bits = bits.unless(sum.equals(0), 0)
             .unless(isZero | ~c.isFinite(), c.size | c.sign)
             .unless(isZero & c.isZero(), productSign & c.sign)
             .unless(isInfinite, productSign | format.getInfinity());
  Term isInvalid = isInfinite & (isZero | (c.isInfinite() & ~agrees));
  return format.fromBits(bits).unless(
      a.isNan() | b.isNan() | c.isNan() | isInvalid, NAN);
}

static Term pickExtreme(Term x, Term y, bool isMaximum, bool prefersNan) {
  FloatBits a(x), b(y);
  Term isLess = a.getOrder() < b.getOrder();
  Term picked = isMaximum ? x.unless(isLess, y) : y.unless(isLess, x);
  return picked.unless(a.isNan(), prefersNan ? x : y)
      .unless(b.isNan(), prefersNan ? y : x);
}

Term ieee::maximum(Term x, Term y) {
  return pickExtreme(x, y, /*isMaximum=*/true, /*prefersNan=*/true);
}

Term ieee::minimum(Term x, Term y) {
  return pickExtreme(x, y, /*isMaximum=*/false, /*prefersNan=*/true);
}

Term ieee::maximumNumber(Term x, Term y) {
  return pickExtreme(x, y, /*isMaximum=*/true, /*prefersNan=*/false);
}

Term ieee::minimumNumber(Term x, Term y) {
  return pickExtreme(x, y, /*isMaximum=*/false, /*prefersNan=*/false);
}

/// `x` with the whole number `size` for its size, if it may have a fraction.
static Term withWholeSize(Term x, Term size) {
  FloatBits a(x);
  return x.unless(a.getAbsolute() < a.format.getUnit(), a.giveSignTo(size));
}

static Term roundTowards(Term x, bool isDown) {
  FloatBits a(x);
  Term below = a.getAbsolute().apply<math::FloorOp>();
  Term grows = (isDown ? a.isNegative() : ~a.isNegative()) &
               (a.format.toBits(below) < a.size);
  return withWholeSize(x, below.unless(grows, below + 1));
}

Term ieee::floor(Term x) { return roundTowards(x, /*isDown=*/true); }
Term ieee::ceil(Term x) { return roundTowards(x, /*isDown=*/false); }

Term ieee::trunc(Term x) {
  return withWholeSize(x, FloatBits(x).getAbsolute().apply<math::FloorOp>());
}

Term ieee::round(Term x) {
  Term size = FloatBits(x).getAbsolute(), below = size.apply<math::FloorOp>();
  return withWholeSize(x, (below + 1).unless(size - below < 0.5, below));
}

Term ieee::roundEven(Term x) {
  return withWholeSize(x, x.apply<math::RoundEvenOp>());
}

Term ieee::fromInteger(Term integer, bool isSigned, Type type) {
  FloatFormat format(type);
  Term zero = integer.like(0).resize(format.wordWidth), sign = zero;
  if (isSigned) {
    sign = zero.unless(integer < 0, llvm::minIntN(format.type.getWidth()));
    integer = integer.unless(integer < 0, -integer);
  }
  return format.fromBits(
      format.roundInteger(integer, zero).unless(integer.equals(0), 0) | sign);
}

Term ieee::toInteger(Term x, int width) {
  FloatBits a(x);
  auto [significand, exponent] = a.normalize();
  Term aligned = significand.resize(width) << (width - a.format.precision);
  Term dropped = (exponent.like(width - 1) - exponent) & (width - 1);
  Term size = (aligned >> dropped.resize(width)).unless(exponent < 0, 0);
  return size.unless(a.isNegative(), -size);
}
