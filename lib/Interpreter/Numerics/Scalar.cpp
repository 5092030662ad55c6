#include "Scalar.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <map>
#include <mutex>

using namespace mlir;

namespace cg::interp {

/// A tag has the precision in its low bits, and the format's number above.
constexpr unsigned precisionBits = 6;

FloatFormat::FloatFormat(const llvm::fltSemantics &semantics)
    : tag((APFloat::SemanticsToEnum(semantics) + 1) << precisionBits |
          APFloat::semanticsPrecision(semantics)),
      unit(getUnit(tag)),
      tiny(APFloat::getSmallest(semantics).convertToDouble() / 2),
      largest(APFloat::getLargest(semantics).convertToDouble()) {}

double FloatFormat::getUnit(ShadowTag tag) {
  return std::ldexp(1, -(tag % (1 << precisionBits)));
}

const FloatFormat ScalarType::singleFormat(APFloat::IEEEsingle());
const FloatFormat ScalarType::doubleFormat(APFloat::IEEEdouble());

const NarrowFloat &NarrowFloat::get(const llvm::fltSemantics &semantics) {
  static std::mutex mutex;
  static std::map<const llvm::fltSemantics *, NarrowFloat> formats;
  std::scoped_lock lock(mutex);
  return formats.try_emplace(&semantics, semantics).first->second;
}

NarrowFloat::NarrowFloat(const llvm::fltSemantics &semantics)
    : format(semantics), semantics(semantics),
      precision(APFloat::semanticsPrecision(semantics)),
      minExponent(APFloat::semanticsMinExponent(semantics)) {
  unsigned width = APFloat::semanticsSizeInBits(semantics);
  bool isOrdinary = APFloat::semanticsHasZero(semantics);
  APFloat largest = APFloat::getLargest(semantics);
  largestOrdinary = isOrdinary ? largest.convertToDouble() : -1;
  signBit = uint64_t{1} << (width - 1);
  negativeZero = encode(-0.0, llvm::RoundingMode::NearestTiesToEven);

  uint64_t largestBits = largest.bitcastToAPInt().getZExtValue();
  uint64_t hiddenBit = uint64_t{1} << (precision - 1);
  values.resize(size_t{1} << width);
  for (auto [bits, value] : llvm::enumerate(values)) {
    uint64_t magnitude = bits & ~signBit;
    if (!isOrdinary || magnitude < hiddenBit || magnitude > largestBits) {
      APFloat special(semantics, APInt(width, bits));
      // LLVM would convert the NaN of f8E8M0FNU to infinity.
      value = !isOrdinary && special.isNaN() ? NAN : special.convertToFloat();
      continue;
    }
    int exponent = static_cast<int>(magnitude / hiddenBit) + minExponent;
    value = std::ldexp(hiddenBit + magnitude % hiddenBit, exponent - precision);
    if (bits & signBit)
      value = -value;
  }
}

uint64_t NarrowFloat::encode(double value) const {
  if (!(std::abs(value) <= largestOrdinary))
    return encode(value, llvm::RoundingMode::NearestTiesToEven);

  constexpr uint64_t hiddenBit = uint64_t{1} << 52;
  auto bits = std::bit_cast<uint64_t>(value);
  int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  uint64_t significand = bits % hiddenBit + hiddenBit;
  int dropped =
      std::min(53 - precision + std::max(minExponent - exponent, 0), 55);
  uint64_t belowHalf = (uint64_t{1} << (dropped - 1)) - 1;
  uint64_t rounded =
      (significand + belowHalf + (significand >> dropped & 1)) >> dropped;
  // The hidden bit, and any carry, add to the exponent field.
  uint64_t field = std::max(exponent - minExponent, 0);
  uint64_t magnitude = (field << (precision - 1)) + rounded;
  // A branch on the sign would be mispredicted half the time.
  return magnitude | ((magnitude ? signBit : negativeZero) & -(bits >> 63));
}

uint64_t NarrowFloat::encode(double value, llvm::RoundingMode mode) const {
  // Some formats have no sign, or no way to say NaN or infinity.
  if (!APFloat::semanticsHasSignedRepr(semantics))
    value = std::abs(value);
  if (!std::isfinite(value) && !APFloat::semanticsHasNaN(semantics))
    return APFloat::getLargest(semantics, value < 0)
        .bitcastToAPInt()
        .getZExtValue();
  APFloat result(value);
  bool losesInfo = false;
  result.convert(semantics, mode, &losesInfo);
  return result.bitcastToAPInt().getZExtValue();
}

std::optional<ScalarType> ScalarType::find(Type type) {
  if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type))
    type = matrix.getElementType();
  type = getElementTypeOrSelf(getElementTypeOrSelf(type));
  if (isa<IndexType, LLVM::LLVMPointerType, spirv::PointerType>(type))
    return ScalarType(Kind::Integer, 64);
  if (!type.isIntOrFloat())
    return std::nullopt;
  unsigned width = type.getIntOrFloatBitWidth();
  if (type.isInteger() && width >= 1 && width <= 64)
    return ScalarType(Kind::Integer, width);
  if (type.isF32() || type.isF64())
    return ScalarType(type.isF32() ? Kind::F32 : Kind::F64, width);
  auto floatType = dyn_cast<FloatType>(type);
  if (!floatType || width > 16)
    return std::nullopt;
  return ScalarType(Kind::Narrow, width,
                    &NarrowFloat::get(floatType.getFloatSemantics()));
}

// The two functions below round to odd on the way to `double`: an inexact value
// gets its last bit set, so that it cannot pass for a tie in a narrower type.

uint64_t ScalarType::fromInteger(uint64_t magnitude, bool negative) const {
  constexpr uint64_t lowBits = 0x7ff;
  if (kind != Kind::F64 && magnitude >> 53 && (magnitude & lowBits))
    magnitude = (magnitude & ~lowBits) | (lowBits + 1);
  auto value = static_cast<double>(magnitude);
  return fromDouble(negative ? -value : value);
}

uint64_t ScalarType::fuseMultiplyAdd(uint64_t a, uint64_t b, uint64_t c) const {
  double addend = toDouble(c);
  if (kind == Kind::F64)
    return fromDouble(std::fma(toDouble(a), toDouble(b), addend));
  double product = toDouble(a) * toDouble(b);
  double sum = product + addend;
  double addendPart = sum - product;
  double error = (product - (sum - addendPart)) + (addend - addendPart);
  auto bits = std::bit_cast<uint64_t>(sum);
  if (std::isfinite(sum) && error != 0 && !(bits & 1))
    bits += (error > 0) == (sum > 0) ? 1 : -1;
  return fromDouble(std::bit_cast<double>(bits));
}

} // namespace cg::interp
