#include "Approximation.h"

using namespace mlir;
using namespace cg;
using namespace cg::libm;

static double keepDigits(double value, int digits) {
  int unit = std::ilogb(value) + 1 - digits;
  return std::ldexp(std::round(std::ldexp(value, -unit)), unit);
}

FloatPair::FloatPair(LongConstant constant, Term model, int spareBits)
    : head(model), tail(model) {
  double first = keepDigits(constant.head,
                            FloatFormat(model.getType()).precision - spareBits);
  head = model.like(first);
  tail = model.like(constant.head - first + constant.tail);
}

/// `small` is no larger than `large`, or that is zero.
static FloatPair addOrdered(Term large, Term small) {
  Term sum = large + small;
  return {sum, small - (sum - large)};
}

FloatPair FloatPair::operator+(const FloatPair &rhs) const {
  Term sum = head + rhs.head, taken = sum - head;
  Term lost = (head - (sum - taken)) + (rhs.head - taken);
  return addOrdered(sum, lost + (tail + rhs.tail));
}

/// Moves the lower half of the head's digits to the tail.
static FloatPair shortenHead(const FloatPair &x) {
  FloatFormat format(x.head.getType());
  Term head = format.fromBits(format.toBits(x.head) &
                              -(int64_t{1} << (format.precision + 1) / 2));
  return {head, (x.head - head) + x.tail};
}

FloatPair FloatPair::operator*(const FloatPair &rhs) const {
  FloatPair a = shortenHead(*this), b = shortenHead(rhs);
  return addOrdered(a.head * b.head, a.tail * rhs.head + a.head * b.tail);
}

Term libm::sumSeries(Term x, double bound,
                     function_ref<double(int)> coefficient) {
  double negligible = std::ldexp(std::abs(coefficient(0)),
                                 -FloatFormat(x.getType()).precision - 1);
  int last = 0;
  while (std::abs(coefficient(last + 1)) * std::pow(bound, last + 1) >
         negligible)
    ++last;
  Term sum = x.like(coefficient(last));
  for (int k = last - 1; k >= 0; --k)
    sum = sum.apply<math::FmaOp>(x, coefficient(k));
  return sum;
}

double libm::factorial(int n) {
  double product = 1;
  for (int factor = 2; factor <= n; ++factor)
    product *= factor;
  return product;
}

Term libm::divideClosely(Term x, Term y) {
  Term quotient = x / y;
  FloatPair back = FloatPair(quotient) * FloatPair(y);
  return quotient + ((x - back.head) - back.tail) / y;
}

Term libm::finishOdd(Term x, Term ofSize) {
  FloatBits a(x);
  Term isTiny = a.getAbsolute() < std::ldexp(1.0, -a.format.precision);
  return a.format.fromBits(a.format.toBits(ofSize) ^ a.sign)
      .unless(isTiny | a.isNan(), x);
}
