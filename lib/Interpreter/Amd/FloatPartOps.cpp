// The instructions with which OCML takes floats apart, as AMD's ISA manuals
// define them. They count on the bits of a float, which a shadow run has not.

#include "Interpreter/Ops/Elementwise.h"
#include "Intrinsics.h"

using namespace mlir;

namespace cg::interp {
using namespace amd;

/// `compute` takes the type of the float `x`, its bits and those of `n`.
static auto takingApart(uint64_t (*compute)(FloatType, uint64_t, uint64_t)) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    auto format = dyn_cast<FloatType>(call["x"].getType());
    Type result = call.getResult().getType();
    if (!format || !result.isIntOrFloat() ||
        (call["n"] && !call["n"].getType().isInteger()))
      return d.emitUnsupported("on these types");
    if (d.machine.options.shadowing)
      return d.emitUnsupported("in a run without rounding");
    emitMap(
        d, d.reg(call.getResult()), "",
        [=, to = ScalarType::of(result)](uint64_t x, uint64_t n) {
          return to.wrap(compute(format, x, n));
        },
        d.reg(call["x"]), call["n"] ? d.reg(call["n"]) : d.constant(0));
  };
}

static uint64_t testClass(FloatType format, uint64_t x, uint64_t mask) {
  APFloat value(format.getFloatSemantics(), APInt(format.getWidth(), x));
  return (value.classify() & mask) != 0;
}

static uint64_t getMantissa(FloatType format, uint64_t x, uint64_t) {
  auto type = ScalarType::of(format);
  int exponent = 0;
  return type.fromDouble(std::frexp(type.toDouble(x), &exponent));
}

static uint64_t getExponent(FloatType format, uint64_t x, uint64_t) {
  double value = ScalarType::of(format).toDouble(x);
  return std::isfinite(value) && value != 0 ? std::ilogb(value) + 1 : 0;
}

/// It stays below 1, also for a tiny negative number.
static uint64_t getFraction(FloatType format, uint64_t x, uint64_t) {
  auto type = ScalarType::of(format);
  double value = type.toDouble(x);
  uint64_t bits = type.fromDouble(value - std::floor(value));
  return bits - (bits == type.fromDouble(1));
}

/// The first `bits` bits after the point, by Machin's formula.
static APInt computeTwoOverPi(unsigned bits) {
  unsigned precision = bits + 64, width = 2 * precision + 8;
  auto arctanOfInverse = [&](uint64_t n) {
    APInt sum(width, 0), power = APInt::getOneBitSet(width, precision).udiv(n);
    for (uint64_t k = 1; !power.isZero(); k += 2, power = power.udiv(n * n))
      sum += k % 4 == 1 ? power.udiv(k) : -power.udiv(k);
    return sum;
  };
  APInt pi = arctanOfInverse(5) * 16 - arctanOfInverse(239) * 4;
  return APInt::getOneBitSet(width, precision + bits + 1).udiv(pi).trunc(bits);
}

/// Segment `n` of 53 bits of 2/pi, from the first that matters to the sine of
/// `x`.
static uint64_t getSegmentOfTwoOverPi(FloatType, uint64_t x, uint64_t n) {
  constexpr unsigned tableBits = 1201, segmentBits = 53;
  static const APInt table = computeTwoOverPi(tableBits);
  int exponent = static_cast<int>(x >> 52 & 0x7ff);
  int shift = n % 32 * segmentBits + std::max(exponent - 1077, 0);
  uint64_t segment =
      table.shl(std::min<unsigned>(shift, tableBits))
          .extractBitsAsZExtValue(segmentBits, tableBits - segmentBits);
  return std::bit_cast<uint64_t>(
      std::ldexp(static_cast<double>(segment),
                 (exponent >= 1968 ? 128 : 0) - int{segmentBits} - shift));
}

void amd::addFloatPartIntrinsics(Intrinsics &intrinsics) {
  llvm::append_range(
      intrinsics, Intrinsics{{"class", "x n -> is", takingApart(testClass)},
                             {"fract", "x -> y", takingApart(getFraction)},
                             {"frexp.exp", "x -> n", takingApart(getExponent)},
                             {"frexp.mant", "x -> y", takingApart(getMantissa)},
                             {"trig.preop.f64", "x n -> y",
                              takingApart(getSegmentOfTwoOverPi)}});
}

} // namespace cg::interp
