// How shadows enter and leave a program, and travel through its integers and
// its memory.

#include "Interpreter/Numerics/ShadowArithmetic.h"

using namespace mlir;

namespace cg::interp {

Slot makeConstant(const Machine &machine, ScalarType type, uint64_t bits) {
  const Shadowing *rules = machine.options.shadowing;
  if (!rules || rules->inexactConstants.empty() || !type.isFloat())
    return {bits};
  double value = type.toDouble(bits);
  if (!std::isfinite(value) ||
      !rules->inexactConstants.contains(std::abs(value)))
    return {bits};
  const FloatFormat &format = type.getFormat();
  double error = std::max(format.unit * std::abs(value), format.tiny);
  return {bits, 0, format.tag, 0, value, error * error};
}

void inheritShadow(Slot &result, const Slot &operand, bool keepsErrors) {
  if (operand.tag == doubtfulTag) {
    double earlier = result.tag == doubtfulTag ? result.variance : 0;
    return markDoubtful(
        result, keepsErrors ? std::sqrt(earlier + operand.variance) : INFINITY);
  }
  if (!operand.tag || result.tag == doubtfulTag || result.tag > continuedTag)
    return;
  ShadowTag tag =
      operand.tag | (operand.tag == continuedTag ? 0 : reworkedFlag);
  result = {result.bits,       result.taint,  tag,
            operand.magnitude, operand.value, operand.variance};
}

void appendShadow(Machine &machine, ScalarType type, const Slot &scalar,
                  Shadows &shadows) {
  if (type.isFloat()) {
    Estimate estimate = ShadowArithmetic(machine, type).read(scalar);
    shadows.values.push_back(estimate.value);
    shadows.errors.push_back(std::sqrt(estimate.variance));
    return;
  }
  // The bits of a float are as sure as its last place, and those of NaN open.
  constexpr double belowLastPlace = 0x1p-30;
  double error = std::sqrt(scalar.variance);
  bool hasOpenBits = scalar.tag > continuedTag &&
                     !(error <= belowLastPlace * std::abs(scalar.value));
  shadows.values.push_back(type.toSigned(scalar.bits));
  shadows.errors.push_back(scalar.tag == doubtfulTag ? error
                           : hasOpenBits             ? INFINITY
                                                     : 0);
}

// A scalar that covers several granules has its shadow in the first, and marks
// the others as continuing it. One that is a part of a granule has no shadow.

void loadShadows(const View &view, int64_t position,
                 MutableArrayRef<Slot> scalars) {
  int shift = view.element.log2Bits - view.buffer->log2Granule;
  if (shift < 0)
    return;
  const StoredShadow *stored = view.buffer->shadows.get() + (position << shift);
  for (Slot &scalar : scalars) {
    auto unpack = [&](const StoredShadow &shadow) {
      return Slot{scalar.bits,      scalar.taint, shadow.tag,
                  shadow.magnitude, shadow.value, shadow.variance};
    };
    ArrayRef<StoredShadow> parts(stored, size_t{1} << shift);
    stored = parts.end();
    if (llvm::all_of(parts.drop_front(), [](const StoredShadow &part) {
          return part.tag == continuedTag;
        }))
      scalar = unpack(parts.front());
    else
      for (const StoredShadow &part : parts)
        inheritShadow(scalar, unpack(part));
  }
}

void storeShadows(const View &view, int64_t position, ArrayRef<Slot> scalars) {
  int shift = view.element.log2Bits - view.buffer->log2Granule;
  if (shift < 0)
    return;
  StoredShadow *stored = view.buffer->shadows.get() + (position << shift);
  for (const Slot &scalar : scalars) {
    // The pages of what has no shadows stay untouched.
    if (scalar.tag || stored->tag)
      *stored = {scalar.tag, scalar.magnitude, scalar.value, scalar.variance};
    ++stored;
    ShadowTag rest = scalar.tag > continuedTag ? continuedTag : scalar.tag;
    for (int part = 1; part < 1 << shift; ++part, ++stored)
      if (stored->tag != rest)
        *stored = {rest, 0, 0, INFINITY};
  }
}

} // namespace cg::interp
