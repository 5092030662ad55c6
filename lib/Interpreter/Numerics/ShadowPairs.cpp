// `value` and `variance` hold the two values, and `magnitude` the leading bits
// of the two variances.

#include "ShadowPairs.h"

namespace cg::interp {

/// Leaves the exponent of a variance and five bits of its fraction.
constexpr unsigned droppedBits = 47;
constexpr uint16_t noShadow = 0xffff;

/// Rounds up.
static uint32_t shortenVariance(const Slot &half) {
  if (!half.tag)
    return noShadow;
  double variance = half.variance < INFINITY ? half.variance : INFINITY;
  return llvm::divideCeil(std::bit_cast<uint64_t>(std::abs(variance)),
                          uint64_t{1} << droppedBits);
}

bool joinShadows(Slot &word, const Slot &low, const Slot &high) {
  ShadowTag tag = low.tag | high.tag;
  auto fits = [&](const Slot &half) {
    return !half.tag || (half.tag > continuedTag &&
                         (half.tag | reworkedFlag) == (tag | reworkedFlag));
  };
  if (tag & pairFlag || !fits(low) || !fits(high))
    return false;
  word.tag = tag ? tag | pairFlag : 0;
  word.magnitude =
      std::bit_cast<float>(shortenVariance(low) | shortenVariance(high) << 16);
  word.value = low.value;
  word.variance = high.value;
  return true;
}

Slot getHalf(const Slot &pair, unsigned half) {
  uint16_t variance = std::bit_cast<uint32_t>(pair.magnitude) >> 16 * half;
  Slot slot{pair.bits >> 16 * half & 0xffff, pair.taint};
  if (variance == noShadow)
    return slot;
  slot.tag = pair.tag & ~pairFlag;
  slot.value = half ? pair.variance : pair.value;
  slot.variance = std::bit_cast<double>(uint64_t{variance} << droppedBits);
  return slot;
}

} // namespace cg::interp
