// How shadows enter and leave a program, and travel through its integers and
// its memory.

#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Interpreter/Numerics/ShadowPairs.h"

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
  auto isOpen = [](const Slot &slot) {
    return slot.tag > continuedTag &&
           !(std::sqrt(slot.variance) <= belowLastPlace * std::abs(slot.value));
  };
  bool hasOpenBits = isShadowPair(scalar) ? isOpen(getHalf(scalar, 0)) ||
                                                isOpen(getHalf(scalar, 1))
                                          : isOpen(scalar);
  shadows.values.push_back(type.toSigned(scalar.bits));
  shadows.errors.push_back(scalar.tag == doubtfulTag ? error
                           : hasOpenBits             ? INFINITY
                                                     : 0);
}

// A scalar that covers several granules has its shadow in the first, and marks
// the others as continuing it. One that is a part of a granule has no shadow.

constexpr unsigned log2PairBits = 5;

static void loadShadow(ArrayRef<StoredShadow> parts, bool mayBePair,
                       Slot &scalar) {
  auto unpack = [&](const StoredShadow &shadow) {
    return Slot{scalar.bits,      scalar.taint, shadow.tag,
                shadow.magnitude, shadow.value, shadow.variance};
  };
  if (llvm::all_of(parts.drop_front(), [](const StoredShadow &part) {
        return part.tag == continuedTag;
      })) {
    scalar = unpack(parts.front());
    return;
  }
  if (mayBePair) {
    Slot low, high;
    loadShadow(parts.take_front(parts.size() / 2), false, low);
    loadShadow(parts.take_back(parts.size() / 2), false, high);
    if (joinShadows(scalar, low, high))
      return;
  }
  for (const StoredShadow &part : parts)
    inheritShadow(scalar, unpack(part));
}

void loadShadows(const View &view, int64_t position,
                 MutableArrayRef<Slot> scalars) {
  int shift = view.element.log2Bits - view.buffer->log2Granule;
  if (shift < 0)
    return;
  const StoredShadow *stored = view.buffer->shadows.get() + (position << shift);
  for (Slot &scalar : scalars) {
    ArrayRef<StoredShadow> parts(stored, size_t{1} << shift);
    stored = parts.end();
    loadShadow(parts, view.element.log2Bits == log2PairBits, scalar);
  }
}

static void storeShadow(MutableArrayRef<StoredShadow> parts,
                        const Slot &scalar) {
  // The pages of what has no shadows stay untouched.
  if (scalar.tag || parts[0].tag)
    parts[0] = {scalar.tag, scalar.magnitude, scalar.value, scalar.variance};
  ShadowTag rest = scalar.tag > continuedTag ? continuedTag : scalar.tag;
  for (StoredShadow &part : parts.drop_front())
    if (part.tag != rest)
      part = {rest, 0, 0, INFINITY};
}

void storeShadows(const View &view, int64_t position, ArrayRef<Slot> scalars) {
  int shift = view.element.log2Bits - view.buffer->log2Granule;
  if (shift < 0)
    return;
  bool splitsPairs = shift > 0 && view.element.log2Bits == log2PairBits;
  StoredShadow *stored = view.buffer->shadows.get() + (position << shift);
  for (const Slot &scalar : scalars) {
    MutableArrayRef<StoredShadow> parts(stored, size_t{1} << shift);
    stored = parts.end();
    if (splitsPairs && isShadowPair(scalar)) {
      storeShadow(parts.take_front(parts.size() / 2), getHalf(scalar, 0));
      storeShadow(parts.take_back(parts.size() / 2), getHalf(scalar, 1));
    } else {
      storeShadow(parts, scalar);
    }
  }
}

} // namespace cg::interp
