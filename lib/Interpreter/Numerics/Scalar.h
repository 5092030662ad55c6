// Scalar values, their types, and exact conversions between them.

#ifndef CG_INTERPRETER_NUMERICS_SCALAR_H
#define CG_INTERPRETER_NUMERICS_SCALAR_H

#include "mlir/IR/Types.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <optional>
#include <vector>

namespace cg::interp {

/// 0 for a defined value; otherwise the number of the op that left it
/// undefined. A computed value has the greatest taint of its operands.
using Taint = uint16_t;
/// A taint in memory.
using StoredTaint = uint8_t;
/// Marks the result of a float that was out of range for an integer. That is
/// poison, but random data readily causes it in a sound quantizing kernel, so
/// the value is saturated and draws only a warning if it reaches an output.
constexpr Taint saturatedTaint = 1;
/// Marks what a workgroup outside the sample may have written.
constexpr Taint skippedTaint = 255;

/// What the shadow of a scalar is; 0 for none, where the bits say all. Any tag
/// but those below is that of the `FloatFormat` whose value the shadow holds.
using ShadowTag = uint16_t;
/// An integer that rounding could change.
constexpr ShadowTag doubtfulTag = 1;
/// The bits of a float, other than the lowest, which have its shadow.
constexpr ShadowTag continuedTag = 2;
/// Set in a format's tag once an integer op has worked on the bits.
constexpr ShadowTag reworkedFlag = 0x8000;

/// One scalar in a register.
struct Slot {
  /// Its bit pattern, zero-extended.
  uint64_t bits = 0;
  Taint taint = 0;
  /// The rest is for shadow runs; see `Estimate`.
  ShadowTag tag = 0;
  float magnitude = 0;
  double value = 0, variance = 0;
};

/// How a float type rounds.
struct FloatFormat {
  explicit FloatFormat(const llvm::fltSemantics &semantics);
  /// The `unit` of the format that has this tag.
  static double getUnit(ShadowTag tag);

  ShadowTag tag;
  /// The greatest relative error of a normal result, and absolute error of a
  /// subnormal one.
  double unit, tiny;
  double largest;
};

/// Converts between `double` and a float format of up to 16 bits.
class NarrowFloat {
public:
  static const NarrowFloat &get(const llvm::fltSemantics &semantics);
  explicit NarrowFloat(const llvm::fltSemantics &semantics);

  float decode(uint64_t bits) const { return values[bits]; }
  /// Rounds to nearest, ties to even.
  uint64_t encode(double value) const;
  uint64_t encode(double value, llvm::RoundingMode mode) const;

  const FloatFormat format;

private:
  const llvm::fltSemantics &semantics;
  std::vector<float> values;
  int precision;
  int minExponent;
  /// Greater magnitudes, and NaN, go through `APFloat`.
  double largestOrdinary;
  uint64_t signBit;
  uint64_t negativeZero;
};

/// An integer of up to 64 bits, an index, or a float of 64, 32 or up to 16
/// bits.
///
/// Float arithmetic is done in `double` and rounded to the type. For +, -, *, /
/// and square root that equals rounding the exact result.
class ScalarType {
public:
  /// The type of `type`'s elements, or `type` itself. Nothing if unsupported.
  static std::optional<ScalarType> find(mlir::Type type);
  /// As `find`, for a type that is known to be supported.
  static ScalarType of(mlir::Type type) { return *find(type); }

  unsigned getWidth() const { return width; }
  bool isFloat() const { return kind != Kind::Integer; }
  const NarrowFloat *getNarrowFloat() const { return narrow; }
  const FloatFormat &getFormat() const {
    return kind == Kind::F32 ? singleFormat
           : narrow          ? narrow->format
                             : doubleFormat;
  }
  /// An i1 or an i3 takes a byte; other widths round up to a power of two.
  unsigned getLog2StorageBits() const {
    return width == 1 || width == 3 ? 3 : llvm::Log2_32_Ceil(width);
  }

  uint64_t wrap(uint64_t bits) const {
    return bits & (~uint64_t{0} >> (64 - width));
  }
  int64_t toSigned(uint64_t bits) const {
    return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
  }

  double toDouble(uint64_t bits) const {
    if (kind == Kind::F32)
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return kind == Kind::F64 ? std::bit_cast<double>(bits)
                             : narrow->decode(bits);
  }
  uint64_t fromDouble(double value) const {
    if (kind == Kind::F32)
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    return kind == Kind::F64 ? std::bit_cast<uint64_t>(value)
                             : narrow->encode(value);
  }
  /// The float nearest to an integer, rounded once.
  uint64_t fromInteger(uint64_t magnitude, bool negative) const;
  /// `a * b + c`, rounded once.
  uint64_t fuseMultiplyAdd(uint64_t a, uint64_t b, uint64_t c) const;

private:
  enum class Kind : uint8_t { Integer, F32, F64, Narrow };
  ScalarType(Kind kind, unsigned width, const NarrowFloat *narrow = nullptr)
      : kind(kind), width(width), narrow(narrow) {}

  static const FloatFormat singleFormat, doubleFormat;

  Kind kind;
  uint8_t width;
  const NarrowFloat *narrow;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_NUMERICS_SCALAR_H
