#include "cg/Runtime/ElementType.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <charconv>
#include <cmath>

using namespace cg;
using namespace llvm;

namespace {
struct FloatFormat {
  StringLiteral name;
  const fltSemantics &semantics;
};
} // namespace

static ArrayRef<FloatFormat> getFloatFormats() {
  static const FloatFormat formats[] = {
      {"f16", APFloat::IEEEhalf()},
      {"bf16", APFloat::BFloat()},
      {"f32", APFloat::IEEEsingle()},
      {"f64", APFloat::IEEEdouble()},
      {"f8E4M3", APFloat::Float8E4M3()},
      {"f8E4M3FN", APFloat::Float8E4M3FN()},
      {"f8E4M3FNUZ", APFloat::Float8E4M3FNUZ()},
      {"f8E4M3B11FNUZ", APFloat::Float8E4M3B11FNUZ()},
      {"f8E3M4", APFloat::Float8E3M4()},
      {"f8E5M2", APFloat::Float8E5M2()},
      {"f8E8M0FNU", APFloat::Float8E8M0FNU()},
      {"f8E5M2FNUZ", APFloat::Float8E5M2FNUZ()}};
  return formats;
}

std::optional<ElementType> ElementType::parse(StringRef name) {
  if (name == "index")
    return ElementType(Kind::Index, 64);
  for (const FloatFormat &format : getFloatFormats())
    if (name == format.name)
      return ElementType(Kind::Float, APFloat::getSizeInBits(format.semantics),
                         &format.semantics);
  Kind kind = name.consume_front("ui") ? Kind::Unsigned : Kind::Integer;
  if (kind == Kind::Integer && !name.consume_front("i") &&
      !name.consume_front("si"))
    return std::nullopt;
  unsigned width;
  if (name.getAsInteger(10, width) || width < 1 || width > 64)
    return std::nullopt;
  return ElementType(kind, width);
}

std::string ElementType::str() const {
  if (isIndex())
    return "index";
  for (const FloatFormat &format : getFloatFormats())
    if (semantics == &format.semantics)
      return format.name.str();
  return (kind == Kind::Unsigned ? "ui" : "i") + std::to_string(width);
}

unsigned ElementType::getStorageBits() const {
  return width == 2 || width == 4 ? width : std::max(8u, std::bit_ceil(width));
}

uint64_t ElementType::getStorageBytes(uint64_t elements) const {
  return divideCeil(elements * getStorageBits(), 8);
}

/// Half floats come by the million, too many for `APFloat`.
static double halfToDouble(uint64_t bits) {
  uint64_t exponent = (bits >> 10) & 31, fraction = bits & 1023;
  uint64_t wideExponent = exponent == 31 ? 2047 : exponent + 1023 - 15;
  double magnitude =
      exponent == 0
          ? fraction * 0x1p-24
          : std::bit_cast<double>(wideExponent << 52 | fraction << 42);
  return bits & 0x8000 ? -magnitude : magnitude;
}

double ElementType::toDouble(uint64_t bits) const {
  if (!isFloat())
    return isUnsigned() ? double(bits) : double(toInteger(bits));
  if (width == 64)
    return std::bit_cast<double>(bits);
  if (width == 32)
    return std::bit_cast<float>(uint32_t(bits));
  if (semantics == &APFloat::BFloat())
    return std::bit_cast<float>(uint32_t(bits << 16));
  if (width == 16)
    return halfToDouble(bits);
  // LLVM would convert the NaN of f8E8M0FNU to infinity.
  APFloat value(*semantics, APInt(width, bits));
  return value.isNaN() ? NAN : value.convertToDouble();
}

int64_t ElementType::toInteger(uint64_t bits) const {
  return isUnsigned() ? bits : SignExtend64(bits, width);
}

uint64_t ElementType::fromDouble(double value) const {
  if (width == 64)
    return std::bit_cast<uint64_t>(value);
  if (width == 32)
    return std::bit_cast<uint32_t>(float(value));
  APFloat converted(value);
  bool losesInfo;
  converted.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return converted.bitcastToAPInt().getZExtValue();
}

std::string ElementType::formatValue(uint64_t bits) const {
  if (!isFloat())
    return isUnsigned() ? std::to_string(bits)
                        : std::to_string(toInteger(bits));
  double value = toDouble(bits);
  if (std::isnan(value))
    return "nan";
  char text[32];
  char *end = width == 64
                  ? std::to_chars(text, std::end(text), value).ptr
                  : std::to_chars(text, std::end(text), float(value)).ptr;
  return {text, end};
}

std::optional<uint64_t> ElementType::parseValue(StringRef text) const {
  if (isFloat()) {
    double value;
    if (text.getAsDouble(value))
      return std::nullopt;
    return fromDouble(value);
  }
  if (width == 1 && (text == "true" || text == "false"))
    return text == "true";
  unsigned radix = text.contains_insensitive("0x") ? 0 : 10;
  if (uint64_t value; !text.getAsInteger(radix, value) && isUIntN(width, value))
    return value;
  if (int64_t value;
      !isUnsigned() && !text.getAsInteger(radix, value) && isIntN(width, value))
    return value & maxUIntN(width);
  return std::nullopt;
}
