// What the functions of `Functions.h` are built from. None of it relies on the
// device to fuse a multiplication and an addition.

#ifndef CG_LIB_PASSES_VULKAN_MATH_APPROXIMATION_H
#define CG_LIB_PASSES_VULKAN_MATH_APPROXIMATION_H

#include "FloatBits.h"

namespace cg::libm {

/// A constant with more digits than a double has.
struct LongConstant {
  double head, tail;
};

constexpr LongConstant ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

/// The sum of a float and a far smaller one, which has at least half as many
/// digits again.
struct FloatPair {
  FloatPair(Term head, Term tail) : head(head), tail(tail) {}
  explicit FloatPair(Term value) : head(value), tail(value.like(0)) {}
  /// In the type of `model`. The head leaves its last `spareBits` zero, so that
  /// its product with an integer of that many bits is exact.
  FloatPair(LongConstant constant, Term model, int spareBits = 0);

  FloatPair operator+(const FloatPair &rhs) const;
  FloatPair operator*(const FloatPair &rhs) const;

  Term head, tail;
};

/// Enough spare bits for the exponent of any float.
constexpr int exponentBits = 12;

/// The sum over k of `coefficient(k)` times `x` to the k, with the terms that
/// matter to its type where `x` is no larger than `bound`.
Term sumSeries(Term x, double bound,
               llvm::function_ref<double(int)> coefficient);

double factorial(int n);

/// Within an ulp, for numbers far from the ends of the range.
Term divideClosely(Term x, Term y);

/// Finishes an odd function of slope 1 at 0, given its value `ofSize` at the
/// size of `x`.
Term finishOdd(Term x, Term ofSize);

/// Of the size of `x`, if that is finite and not zero.
FloatPair getLongLogarithm(Term x);
/// Takes a NaN for the least number.
Term exponentiate(const FloatPair &x);

} // namespace cg::libm

#endif // CG_LIB_PASSES_VULKAN_MATH_APPROXIMATION_H
