// Logarithms, and the powers and inverse functions that are made of them.

#include "Approximation.h"
#include "Arithmetic.h"
#include "Functions.h"

#include <numbers>

using namespace mlir;
using namespace cg;
using namespace cg::libm;

constexpr LongConstant log2e{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56},
    log10e{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57},
    oneThird{0x1.5555555555555p-2, 0x1.5555555555555p-56};

/// The size of `x` as one plus the first term, times two to the second. Their
/// sum lies within a factor of the root of 2 from 1.
static std::pair<Term, Term> splitNearOne(Term x) {
  FloatBits a(x);
  auto [significand, exponent] = a.normalize();
  Term fraction =
      a.format.fromBits(significand + (a.format.bias - 1) * a.format.getUnit());
  Term isHigh = fraction > std::numbers::sqrt2;
  return {fraction.unless(isHigh, fraction * 0.5) - 1,
          exponent.unless(isHigh, exponent + 1)
              .convert<arith::SIToFPOp>(x.getType())};
}

/// log(1 + f) is 2 (s + s^3 / 3 + ...), with s = f / (2 + f). This sums the
/// terms from the power `first` on, divided by that power of s.
static Term sumLogarithmSeries(Term square, int first) {
  return sumSeries(square, 0.03, [&](int k) { return 2.0 / (2 * k + first); });
}

/// `extra` is a small number to add before the last rounding.
static Term getLogarithm(Term x, Term extra) {
  auto [f, exponent] = splitNearOne(x);
  FloatPair unit(ln2, x, exponentBits);
  Term s = f / (f + 2), square = s * s, halfSquare = f * f * 0.5;
  // 2 s is f - halfSquare + s halfSquare, so the error of s counts for little.
  Term small = s * (halfSquare + square * sumLogarithmSeries(square, 3)) +
               (exponent * unit.tail + extra);
  return exponent * unit.head + (f - (halfSquare - small));
}

FloatPair libm::getLongLogarithm(Term x) {
  auto [f, exponent] = splitNearOne(x);
  Term estimate = f / (f + 2);
  FloatPair product = FloatPair(estimate) * FloatPair(f);
  Term error = ((f - estimate * 2) - product.head - product.tail) / (f + 2);
  FloatPair s(estimate, error), twice(estimate * 2, error * 2), square = s * s;
  FloatPair third = twice * square * FloatPair(oneThird, x);
  Term rest =
      estimate * square.head * square.head * sumLogarithmSeries(square.head, 5);
  FloatPair unit(ln2, x, exponentBits);
  return FloatPair(exponent * unit.head) +
         (twice + third + FloatPair(exponent * unit.tail, rest));
}

static Term finishLogarithm(Term x, Term ofSize) {
  FloatBits a(x);
  return ofSize.unless(~a.isFinite(), x)
      .unless(a.isNegative(), NAN)
      .unless(a.isZero(), -INFINITY);
}

Term libm::log(Term x) {
  return finishLogarithm(x, getLogarithm(x, x.like(0)));
}

Term libm::log2(Term x) {
  return finishLogarithm(x, (getLongLogarithm(x) * FloatPair(log2e, x)).head);
}

Term libm::log10(Term x) {
  return finishLogarithm(x, (getLongLogarithm(x) * FloatPair(log10e, x)).head);
}

Term libm::log1p(Term x) {
  Term sum = x + 1;
  Term lost = (x - (sum - 1)) / sum.atMost(0x1p60);
  Term result = finishLogarithm(sum, getLogarithm(sum, lost));
  return finishOdd(x, FloatBits(result).getAbsolute());
}

/// log(1 + `excess`), which both inverse functions make of `size`. For a large
/// one, whose square may overflow, they are log(2 `size`).
static Term invertHyperbola(Term size, Term excess) {
  Term isLarge = size > 0x1p28;
  Term result = libm::log1p(excess.unless(isLarge, size - 1));
  return result.unless(isLarge, result + std::numbers::ln2);
}

Term libm::asinh(Term x) {
  Term size = FloatBits(x).getAbsolute(), square = size * size;
  Term rise = divideClosely(square, ieee::sqrt(square + 1) + 1);
  return finishOdd(x, invertHyperbola(size, size + rise));
}

Term libm::acosh(Term x) {
  return invertHyperbola(x, (x - 1) + ieee::sqrt((x - 1) * (x + 1)))
      .unless(x < 1, NAN);
}

Term libm::atanh(Term x) {
  Term size = FloatBits(x).getAbsolute();
  Term twice = log1p(divideClosely(size + size, x.like(1) - size));
  return finishOdd(
      x, (twice * 0.5).unless(size.equals(1), INFINITY).unless(size > 1, NAN));
}

/// The size of `x` to a finite power that is not zero.
static Term raiseSize(Term x, const FloatPair &y, Term isReciprocal) {
  FloatBits a(x);
  Term extreme = x.like(INFINITY).unless(a.isZero() ^ isReciprocal, 0);
  return exponentiate(getLongLogarithm(x) * y)
      .unless(a.isZero() | a.isInfinite(), extreme)
      .unless(a.isNan(), x);
}

static Term isWhole(Term x) {
  FloatFormat format(x.getType());
  return format.toBits(ieee::trunc(x)).equals(format.toBits(x));
}

Term libm::pow(Term x, Term y) {
  FloatBits a(x), b(y);
  // From here on, even the neighbours of 1 give zero or infinity.
  double limit = std::ldexp(1.0, a.format.precision + exponentBits);
  Term size =
      raiseSize(x, FloatPair(y.atLeast(-limit).atMost(limit)), b.isNegative());
  Term hasNoRoot = a.isNegative() & a.isFinite() & ~a.isZero() & ~isWhole(y);
  return size.unless(isWhole(y) & ~isWhole(y * 0.5), a.giveSignTo(size))
      .unless(hasNoRoot | b.isNan(), NAN)
      .unless(b.isZero() | x.equals(1), 1);
}

Term libm::powi(Term x, Term n) {
  Term low = n & ((1 << exponentBits) - 1);
  auto toReal = [&](Term part) {
    return FloatPair(part.convert<arith::SIToFPOp>(x.getType()));
  };
  Term size = raiseSize(x, toReal(n - low) + toReal(low), n < 0);
  return size.unless((n & 1).equals(1), FloatBits(x).giveSignTo(size))
      .unless(n.equals(0), 1);
}

Term libm::cbrt(Term x) {
  FloatBits a(x);
  return a
      .giveSignTo(exponentiate(getLongLogarithm(x) * FloatPair(oneThird, x)))
      .unless(a.isZero() | ~a.isFinite(), x);
}

Term libm::rsqrt(Term x) { return ieee::divide(x.like(1), ieee::sqrt(x)); }
