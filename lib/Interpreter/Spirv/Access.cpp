#include "Access.h"

#include "Interpreter/Core/RawAccess.h"
#include "Interpreter/Lowered/Pointers.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Interpreter/Numerics/ShadowPairs.h"
#include "Layout.h"

using namespace mlir;

namespace cg::interp {

Slot makeStrayPointer(int64_t index, uint32_t length) {
  auto low =
      static_cast<uint32_t>(std::clamp<int64_t>(index, INT32_MIN, INT32_MAX));
  return {uint64_t{1} << 63 | uint64_t{length} << 32 | low};
}

Slot advancePointer(const Slot &pointer, int64_t bytes) {
  return addBytes(pointer, isStray(pointer) ? 0 : bytes);
}

static bool failStray(Thread &t, const Slot &pointer) {
  uint32_t length = pointer.bits >> 32 & INT32_MAX;
  return t.requireDefined(pointer, "as an address") &&
         t.fail(FailureKind::OutOfBounds,
                "index " + Twine(static_cast<int32_t>(pointer.bits)) +
                    " is outside " +
                    (length ? Twine(length) + " elements"
                            : Twine("a runtime array")));
}

static unsigned getStorageBits(ScalarType type) {
  return 1 << type.getLog2StorageBits();
}

namespace {
/// Scalars in a buffer whose granules are of another width.
class Span {
public:
  /// Null if the granules are the scalars, or `pointer` has no buffer.
  static const BufferRef *findUneven(const Thread &t, const Slot &pointer,
                                     ScalarType type) {
    const BufferRef *buffer =
        pointer.taint ? nullptr : findBuffer(t, pointer.bits);
    return buffer && (*buffer)->log2Granule != type.getLog2StorageBits()
               ? buffer
               : nullptr;
  }

  Span(const BufferRef &buffer, const Slot &pointer, ScalarType type,
       size_t count)
      : buffer(buffer), width(getStorageBits(type)),
        granule(1 << buffer->log2Granule),
        start(getByteOffset(pointer.bits) * 8), end(start + count * width) {}

  /// Whether each scalar is some whole granules of the buffer.
  bool isRegular() const {
    return granule < width && start % width == 0 && end <= buffer->bits;
  }
  bool splitsGranules() const { return start % granule || end % granule; }

  /// A view of the granules.
  View getView() const {
    View view;
    view.buffer = buffer;
    view.element = {buffer->log2Granule};
    view.setDenseShape(buffer->getGranuleCount());
    return view;
  }
  int64_t getFirst() const { return start >> buffer->log2Granule; }
  /// Without those that only pad the buffer to a whole word.
  int64_t countGranules() const {
    constexpr int64_t wordBits = 32;
    bool endsInPadding = end > buffer->bits && start < buffer->bits &&
                         end - buffer->bits < wordBits;
    return (((endsInPadding ? buffer->bits : end) - 1) >> buffer->log2Granule) +
           1 - getFirst();
  }
  bool isInBounds() const {
    return start >= 0 &&
           getFirst() + countGranules() <= buffer->getGranuleCount();
  }

  /// Reads a scalar without any check.
  Slot peek(const View &view, size_t index, Taint ofPadding) const {
    Word word;
    for (int64_t bit = start + index * width, last = bit + width; bit < last;) {
      int64_t position = bit / granule;
      Slot slot{0, ofPadding};
      if (bit < buffer->bits) {
        readScalars(view, position, slot);
        slot.taint = buffer->taints.get() ? buffer->taints.get()[position] : 0;
        if (buffer->shadows.get())
          loadShadows(view, position, slot);
      }
      int64_t count = std::min(granule - bit % granule, last - bit);
      word.append(Word(slot, granule).split(bit % granule, count));
      bit += count;
    }
    return word.toSlot();
  }

  const BufferRef &buffer;
  const int64_t width, granule;
  /// In bits.
  const int64_t start, end;
};
} // namespace

/// Whether a scalar that was loaded as a whole may have parts that differ.
static bool mayHaveParts(const Slot &scalar) {
  return scalar.taint || scalar.tag & (reworkedFlag | pairFlag) ||
         (scalar.tag && scalar.tag <= continuedTag);
}

bool loadScalars(Thread &t, const Slot &pointer, ScalarType type,
                 MutableArrayRef<Slot> scalars, AccessKind kind) {
  if (isStray(pointer))
    return failStray(t, pointer);
  const BufferRef *buffer = Span::findUneven(t, pointer, type);
  if (!buffer)
    return loadFrom(t, pointer, type, scalars, kind);
  Span span(*buffer, pointer, type, scalars.size());
  bool isRegular = span.isRegular();
  if (isRegular && !loadFrom(t, pointer, type, scalars, kind))
    return false;
  if (isRegular && llvm::none_of(scalars, mayHaveParts))
    return true;
  View view = span.getView();
  if (!isRegular && !checkAccess(t, view, span.getFirst(), span.countGranules(),
                                 (*buffer)->readOnly ? AccessKind::Read : kind))
    return false;
  // A loop that compares and swaps a word needs the padding to stay the same.
  Taint ofPadding = kind == AccessKind::Read && span.end > (*buffer)->bits
                        ? t.getPoisonTaint("this reads past a buffer's end")
                        : 0;
  for (auto [index, scalar] : llvm::enumerate(scalars))
    if (!isRegular || mayHaveParts(scalar)) {
      scalar = span.peek(view, index, ofPadding);
      scalar.bits = type.wrap(scalar.bits);
    }
  return true;
}

/// Memory has no room for the parts of a granule.
static void forgetParts(MutableArrayRef<Slot> granules) {
  for (Slot &granule : granules)
    if (!isShadowPair(granule))
      granule.magnitude = std::max(granule.magnitude, 0.0F);
}

bool storeScalars(Thread &t, const Slot &pointer, ScalarType type,
                  ArrayRef<Slot> scalars, AccessKind kind) {
  if (isStray(pointer))
    return failStray(t, pointer);
  bool isPacked = llvm::any_of(scalars, Word::isPacked);
  const BufferRef *buffer = Span::findUneven(t, pointer, type);
  if (!buffer && !isPacked)
    return storeTo(t, pointer, type, scalars, kind);
  if (!buffer) {
    SmallVector<Slot, 4> plain(scalars);
    forgetParts(plain);
    return storeTo(t, pointer, type, plain, kind);
  }
  Span span(*buffer, pointer, type, scalars.size());
  if ((span.isRegular() && !isPacked) || span.splitsGranules())
    return storeTo(t, pointer, type, scalars, kind);
  // Only an atomic leaves the padding as it was.
  SmallVector<Slot, 16> granules(kind == AccessKind::Atomic
                                     ? span.countGranules()
                                     : (span.end - span.start) / span.granule);
  regroupWords(span.width, scalars, span.granule, granules);
  forgetParts(granules);
  return store(t, span.getView(), span.getFirst(), granules, kind);
}

/// Nothing unless `pointer` has a word of several granules, within bounds.
static std::optional<Span> findPackedWord(const Thread &t, const Slot &pointer,
                                          ScalarType type) {
  const BufferRef *buffer =
      isStray(pointer) ? nullptr : Span::findUneven(t, pointer, type);
  if (!buffer)
    return std::nullopt;
  Span span(*buffer, pointer, type, 1);
  if (span.granule > span.width || span.splitsGranules() || !span.isInBounds())
    return std::nullopt;
  return span;
}

bool loadForOneElement(Thread &t, const Slot &pointer, ScalarType type,
                       Slot &word) {
  std::optional<Span> span = findPackedWord(t, pointer, type);
  if (!span)
    return loadScalars(t, pointer, type, word);
  word = span->peek(span->getView(), 0,
                    span->end > span->buffer->bits
                        ? t.getPoisonTaint("this reads past a buffer's end")
                        : 0);
  return true;
}

bool checkBitRead(Thread &t, const Slot &pointer, ScalarType type,
                  uint64_t bit) {
  std::optional<Span> span = findPackedWord(t, pointer, type);
  return !span || bit >= type.getWidth() ||
         checkAccess(t, span->getView(), span->getFirst() + bit / span->granule,
                     1, AccessKind::Read);
}

bool storeUnderMask(Thread &t, const Slot &pointer, ScalarType type,
                    const Slot &kept, const Slot &added) {
  Word keeps(kept, type.getWidth()), adds(added, type.getWidth());
  auto update = [](const Word &old, const Word &keep, const Word &add) {
    return old.combine(keep, /*isOr=*/false).combine(add, true).toSlot();
  };
  std::optional<Span> span = findPackedWord(t, pointer, type);
  SmallVector<int64_t, 8> changed;
  for (int64_t bit = 0; span && bit < span->width; bit += span->granule)
    if (!keeps.split(bit, span->granule).isAllOnes() ||
        !adds.split(bit, span->granule).isZero())
      changed.push_back(bit);
  // Bits that are undefined in the mask are those of the element.
  auto isReplaced = [&](int64_t bit) {
    Slot keep = keeps.split(bit, span->granule).toSlot();
    Slot add = adds.split(bit, span->granule).toSlot();
    return add.taint || (!keep.taint && !(keep.bits & ~add.bits));
  };
  if (!span || std::ssize(changed) == span->width / span->granule ||
      !llvm::all_of(changed, isReplaced)) {
    Slot old;
    return loadScalars(t, pointer, type, old, AccessKind::Atomic) &&
           storeScalars(t, pointer, type,
                        update(Word(old, type.getWidth()), keeps, adds),
                        AccessKind::Atomic);
  }
  View view = span->getView();
  return llvm::all_of(changed, [&](int64_t bit) {
    Slot granule = adds.split(bit, span->granule).toSlot();
    forgetParts(granule);
    return store(t, view, span->getFirst() + bit / span->granule, granule);
  });
}

void emitSpirvAccess(Decoder &d, Reg pointer, Type type, Reg value,
                     bool isStore) {
  if (!SpirvLayout::require(d, type))
    return;
  SmallVector<SpirvLeaf, 1> runs;
  for (const SpirvLeaf &leaf : listLeaves(type, d.machine.subgroupSize)) {
    int64_t bits = getStorageBits(leaf.type);
    if (!runs.empty() && runs.back().type.getWidth() == leaf.type.getWidth() &&
        runs.back().offset + runs.back().count * bits / 8 == leaf.offset)
      runs.back().count += leaf.count;
    else
      runs.push_back(leaf);
  }
  d.emit([=](Thread &t) {
    MutableArrayRef<Slot> rest = t[value];
    for (const SpirvLeaf &run : runs) {
      Slot address = advancePointer(t.scalar(pointer), run.offset);
      MutableArrayRef<Slot> scalars = rest.take_front(run.count);
      if (!(isStore ? storeScalars(t, address, run.type, scalars)
                    : loadScalars(t, address, run.type, scalars)))
        return false;
      rest = rest.drop_front(run.count);
    }
    return true;
  });
}

} // namespace cg::interp
