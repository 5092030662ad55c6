// Floats as integers, on which a device neither flushes nor approximates.

#ifndef CG_LIB_PASSES_VULKAN_MATH_FLOATBITS_H
#define CG_LIB_PASSES_VULKAN_MATH_FLOATBITS_H

#include "Passes/Vulkan/Term.h"

namespace cg {

/// One of f16, bf16, f32 and f64. Its bits are held in a *word* of 32 or 64.
struct FloatFormat {
  explicit FloatFormat(mlir::Type type);

  /// The leading one of a significand, and the bits of the least normal number.
  int64_t getUnit() const { return int64_t{1} << (precision - 1); }
  int64_t getInfinity() const { return (2 * bias + 1) * getUnit(); }

  Term toBits(Term value) const;
  Term fromBits(Term bits) const;

  /// The bits of the positive float nearest to `significand` times two to the
  /// `exponent`. That counts from the significand's leading one, which is bit
  /// `getLeadingBit()`. Its last bit must be set if any were lost below it.
  Term round(Term significand, Term exponent) const;
  int getLeadingBit() const { return wordWidth - 3; }
  /// The same for any unsigned integer that is not zero and at least as wide as
  /// a word, where `exponent` counts from the last bit.
  Term roundInteger(Term integer, Term exponent) const;

  mlir::FloatType type;
  int wordWidth, precision, bias;
};

/// A float taken apart. Each part is a word.
struct FloatBits {
  explicit FloatBits(Term value);

  Term isZero() const { return size.equals(0); }
  Term isInfinite() const { return size.equals(format.getInfinity()); }
  Term isFinite() const { return size < format.getInfinity(); }
  Term isNan() const { return size > format.getInfinity(); }
  Term isNegative() const { return ~sign.equals(0); }

  /// Of a number that is finite and not zero, even a subnormal one: the
  /// significand, whose leading one is the format's unit, and that one's power.
  std::pair<Term, Term> normalize() const;
  /// An integer that orders numbers as they are, with -0 below 0.
  Term getOrder() const;

  Term getAbsolute() const { return format.fromBits(size); }
  /// `other` with the sign of this number.
  Term giveSignTo(Term other) const;

  FloatFormat format;
  /// The sign bit in its place, and all the others.
  Term sign, size;
};

/// A positive normal number times two to the `exponent`, rounded once.
Term scaleByPowerOfTwo(Term value, Term exponent);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_MATH_FLOATBITS_H
