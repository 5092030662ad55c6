#include "Words.h"

#include "Interpreter/Numerics/ShadowArithmetic.h"

using namespace mlir;

namespace cg::interp {
namespace {

/// The packed words that this host thread has made last. A slot has the number
/// of its word, negated, in the place of a magnitude. Words are soon taken
/// apart; one that has been forgotten by then counts as any other op sees it.
class PackedWords {
public:
  static PackedWords &get() {
    thread_local PackedWords own;
    return own;
  }

  void add(const Word &word, Slot &slot) {
    last = last % greatestNumber + 1;
    if (last % capacity >= entries.size())
      entries.resize(last % capacity + 1);
    entries[last % capacity] = {last, slot.taint, slot.bits, word};
    slot.magnitude = -static_cast<float>(last);
  }

  /// Other ops pass the number on with a shadow, to slots that it is not about.
  const Word *find(const Slot &slot) const {
    auto number = static_cast<uint32_t>(-slot.magnitude);
    if (number % capacity >= entries.size())
      return nullptr;
    const Entry &entry = entries[number % capacity];
    return entry.number == number && entry.bits == slot.bits &&
                   entry.taint == slot.taint
               ? &entry.word
               : nullptr;
  }

private:
  struct Entry {
    uint32_t number = 0;
    Taint taint = 0;
    uint64_t bits = 0;
    Word word;
  };

  static constexpr uint32_t capacity = 1 << 16, greatestNumber = 1 << 24;

  uint32_t last = 0;
  std::vector<Entry> entries;
};

} // namespace

static void markReworked(StoredShadow &shadow) {
  if (shadow.tag > continuedTag)
    shadow.tag |= reworkedFlag;
  else if (shadow.tag == doubtfulTag)
    shadow.variance = INFINITY;
}

Word::Word(const Slot &slot, unsigned width)
    : width(width), bits(slot.bits),
      undefined(slot.taint ? getMask(0, width) : 0), taint(slot.taint) {
  if (!slot.taint && !slot.tag)
    return;
  if (isShadowPair(slot)) {
    *this = Word(getHalf(slot, 0), 16)
                .append(Word(getHalf(slot, 1), 16))
                .extend(std::max(width, 32U))
                .extract(0, width);
    bits = slot.bits;
    return;
  }
  if (const Word *packed =
          isPacked(slot) ? PackedWords::get().find(slot) : nullptr;
      packed && packed->width == width)
    *this = *packed;
  else if (slot.tag)
    parts.push_back({0,
                     width,
                     {slot.tag, std::max(slot.magnitude, 0.0F), slot.value,
                      slot.variance}});
}

Slot Word::toSlot() const {
  Slot slot{bits, undefined ? taint : Taint()};
  bool hasOneShadow = parts.size() == 1 && parts.front().count == width;
  for (const Part &part : parts) {
    auto [tag, magnitude, value, variance] = part.shadow;
    Slot shadowed{slot.bits, slot.taint, tag, magnitude, value, variance};
    if (hasOneShadow)
      slot = shadowed;
    else
      inheritShadow(slot, shadowed);
  }
  if ((undefined && undefined != getMask(0, width)) ||
      (!parts.empty() && !hasOneShadow))
    PackedWords::get().add(*this, slot);
  return slot;
}

Word Word::take(unsigned first, unsigned count, bool isSplit) const {
  Word field;
  if (!count)
    return field;
  field.width = count;
  field.bits = bits >> first & getMask(0, count);
  field.undefined = undefined >> first & getMask(0, count);
  field.taint = field.undefined ? taint : 0;
  for (const Part &part : parts) {
    unsigned begin = std::max(part.first, first);
    unsigned end = std::min(part.first + part.count, first + count);
    if (begin >= end)
      continue;
    StoredShadow shadow = part.shadow;
    if (isSplit && begin > part.first)
      shadow = {std::min(shadow.tag, continuedTag), 0, 0, INFINITY};
    else if (!isSplit && end - begin < part.count)
      markReworked(shadow);
    field.parts.push_back({begin - first, end - begin, shadow});
  }
  return field;
}

Word Word::split(unsigned first, unsigned count) const {
  return take(first, count, /*isSplit=*/true);
}

Word Word::extract(unsigned first, unsigned count) const {
  return take(first, count, /*isSplit=*/false);
}

Word &Word::append(const Word &higher) {
  if (!higher.width)
    return *this;
  for (Part part : higher.parts) {
    part.first += width;
    if (part.shadow.tag == continuedTag && !parts.empty() &&
        parts.back().first + parts.back().count == part.first)
      parts.back().count += part.count;
    else
      parts.push_back(part);
  }
  bits |= higher.bits << width;
  undefined |= higher.undefined << width;
  taint = std::max(taint, higher.taint);
  width += higher.width;
  return *this;
}

Word &Word::extend(unsigned newWidth, bool isSigned) {
  uint64_t added = getMask(width, newWidth - width);
  if (isSigned && width) {
    bits |= bits >> (width - 1) ? added : 0;
    undefined |= undefined >> (width - 1) ? added : 0;
  }
  width = newWidth;
  return *this;
}

Word Word::combine(const Word &other, bool isOr) const {
  // The bits of an operand that surely are `value`.
  auto findSure = [&](const Word &word, bool value) {
    uint64_t sure = (value ? word.bits : ~word.bits) & ~word.undefined;
    for (const Part &part : word.parts)
      sure &= ~getMask(part.first, part.count);
    return sure;
  };
  Word result;
  result.width = width;
  result.bits = isOr ? bits | other.bits : bits & other.bits;
  result.taint = std::max(taint, other.taint);
  for (auto [own, mask] : {std::pair(this, &other), std::pair(&other, this)}) {
    uint64_t overriding = findSure(*mask, isOr);
    uint64_t neutral = findSure(*mask, !isOr);
    result.undefined |= own->undefined & ~overriding;
    for (Part part : own->parts) {
      uint64_t covered = getMask(part.first, part.count);
      if (covered & ~neutral)
        markReworked(part.shadow);
      if (covered & ~overriding)
        result.parts.push_back(part);
    }
  }
  return result;
}

void regroupWords(unsigned fromWidth, ArrayRef<Slot> source, unsigned toWidth,
                  MutableArrayRef<Slot> result) {
  size_t bit = 0;
  for (Slot &element : result) {
    Word word;
    for (size_t end = bit + toWidth; bit < end;) {
      size_t index = bit / fromWidth;
      unsigned first = bit % fromWidth;
      unsigned count = std::min<size_t>(fromWidth - first, end - bit);
      word.append(
          Word(index < source.size() ? source[index] : Slot(), fromWidth)
              .split(first, count));
      bit += count;
    }
    element = word.toSlot();
  }
}

} // namespace cg::interp
