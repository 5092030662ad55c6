// The exponential function, and those that are made of it.

#include "Approximation.h"
#include "Functions.h"

#include <numbers>

using namespace mlir;
using namespace cg;
using namespace cg::libm;

namespace {
/// One plus `excess`, times two to the integer `exponent`.
struct Power {
  Term get() const { return scaleByPowerOfTwo(excess + 1, exponent); }

  Term excess, exponent;
};
} // namespace

/// Two to the whole number `n`, times e to an `r` of at most half of ln 2.
static Power makePower(Term n, Term r) {
  Term rest = sumSeries(r, 0.35, [](int k) { return 1 / factorial(k + 2); });
  return {r + r * r * rest, n.convert<arith::FPToSIOp>(
                                n.getBuilder().getIntegerType(n.getWidth()))};
}

/// Keeps `x` where its power of two is not far past zero or infinity. `unit` is
/// the `x` that doubles it.
static Term limitExponent(Term x, double unit) {
  FloatFormat format(x.getType());
  double limit = (format.bias + format.precision + 4) * unit;
  return x.atLeast(-limit).atMost(limit);
}

static Power reduceExponent(const FloatPair &x) {
  Term head = limitExponent(x.head, std::numbers::ln2);
  Term tail = head.like(0).unless(head.equals(x.head), x.tail);
  Term n = (head * std::numbers::log2e).apply<math::RoundEvenOp>();
  FloatPair unit(ln2, n, exponentBits);
  return makePower(n, (head - n * unit.head) + (tail - n * unit.tail));
}

Term libm::exponentiate(const FloatPair &x) { return reduceExponent(x).get(); }

Term libm::exp(Term x) {
  return exponentiate(FloatPair(x)).unless(FloatBits(x).isNan(), x);
}

Term libm::exp2(Term x) {
  Term limited = limitExponent(x, 1), n = limited.apply<math::RoundEvenOp>();
  return makePower(n, (limited - n) * std::numbers::ln2)
      .get()
      .unless(FloatBits(x).isNan(), x);
}

/// Right if the power is under two to the precision.
static Term subtractOne(const Power &power) {
  FloatFormat format(power.excess.getType());
  Term exponent =
      power.exponent.atLeast(-format.precision - 2).atMost(format.bias);
  Term scale =
      format.fromBits((exponent + format.bias) << (format.precision - 1));
  return scale * power.excess + (scale - 1);
}

Term libm::expm1(Term x) {
  FloatBits a(x);
  Power power = reduceExponent(FloatPair(x));
  Term result = subtractOne(power).unless(power.exponent > a.format.precision,
                                          power.get());
  return finishOdd(x, FloatBits(result).getAbsolute());
}

/// Half of e to the `size`, and half of its reciprocal. The first may be finite
/// where the power is not.
static std::pair<Term, Term> halvePowers(Term size) {
  Power power = reduceExponent(FloatPair(size));
  Term half = Power{power.excess, power.exponent - 1}.get();
  return {half, half.like(0.25) / half.atMost(0x1p60)};
}

Term libm::sinh(Term x) {
  Term size = FloatBits(x).getAbsolute(), square = size * size;
  auto [rising, falling] = halvePowers(size);
  Term rest =
      sumSeries(square, 1, [](int k) { return 1 / factorial(2 * k + 3); });
  return finishOdd(
      x, (rising - falling).unless(size < 1, size + size * square * rest));
}

Term libm::cosh(Term x) {
  FloatBits a(x);
  auto [rising, falling] = halvePowers(a.getAbsolute());
  return (rising + falling).unless(a.isNan(), x);
}

Term libm::tanh(Term x) {
  Term size = FloatBits(x).getAbsolute().atMost(20);
  Term rise = subtractOne(reduceExponent(FloatPair(size * 2)));
  return finishOdd(x, divideClosely(rise, rise + 2));
}

/// The Chebyshev series of (1 + 2 x) exp(x^2) erfc(x) in (x - 4) / (x + 4).
static constexpr double erfcSeries[] = {
    1.1774832005374487,     -0.007260796620301901,   -0.081265123236185,
    0.06009212804122225,    -0.02875393558027666,    0.01059566336347286,
    -0.003136927294554264,  0.0007456494372536184,   -0.0001369696503010054,
    1.7183861600300937e-05, -7.158364623450346e-07,  -2.4261399442449534e-07,
    5.5765709395703566e-08, -2.1057869513809494e-09, -1.1717889351884957e-09,
    1.9098355172456688e-10, 1.408871764208813e-11,   -6.901108320480815e-12,
    9.167958364111294e-14,  2.1454508286554553e-13,  -1.4716575027010623e-14,
    -6.668675118770408e-15, 7.504598509880083e-16,   2.22009300666632e-16,
    -3.1704898956330886e-17};

static Term getErfcOfSize(const FloatBits &a) {
  Term x = a.getAbsolute().atMost(28), t = (x - 4) / (x + 4);
  Term sum = x.like(0), previous = sum;
  for (double coefficient : llvm::reverse(llvm::drop_begin(erfcSeries)))
    if (std::ilogb(coefficient) > -a.format.precision - 3)
      previous = std::exchange(sum, (t + t) * sum - previous + coefficient);
  sum = t * sum - previous + erfcSeries[0];
  Power power = reduceExponent(FloatPair(x) * FloatPair(-x));
  return scaleByPowerOfTwo(divideClosely((power.excess + 1) * sum, x + x + 1),
                           power.exponent);
}

Term libm::erfc(Term x) {
  FloatBits a(x);
  Term ofSize = getErfcOfSize(a);
  return ofSize.unless(a.isNegative(), x.like(2) - ofSize).unless(a.isNan(), x);
}

Term libm::erf(Term x) {
  FloatBits a(x);
  Term size = a.getAbsolute();
  Term slope = sumSeries(size * size, 1, [](int k) {
    return (k % 2 ? -2 : 2) * std::numbers::inv_sqrtpi /
           (factorial(k) * (2 * k + 1));
  });
  // The product may be subnormal.
  auto [significand, exponent] = a.normalize();
  Term ofSmall = scaleByPowerOfTwo(
      significand.convert<arith::SIToFPOp>(x.getType()) * slope,
      exponent - (a.format.precision - 1));
  return a.giveSignTo((x.like(1) - getErfcOfSize(a)).unless(size < 1, ofSmall))
      .unless(a.isZero() | a.isNan(), x);
}
