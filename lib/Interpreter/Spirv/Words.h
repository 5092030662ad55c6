// Scalars into which narrower ones are packed, as SPIR-V code does with the
// types that its target lacks. A slot has one taint and one shadow, so those of
// its parts are kept aside, for the ops that take it apart again.

#ifndef CG_INTERPRETER_SPIRV_WORDS_H
#define CG_INTERPRETER_SPIRV_WORDS_H

#include "Interpreter/Core/Buffer.h"
#include "Interpreter/Numerics/ShadowPairs.h"

namespace cg::interp {

/// Up to 64 bits, of which each may be undefined or belong to a shadow.
class Word {
public:
  /// No bits at all.
  Word() = default;
  Word(const Slot &slot, unsigned width);

  /// To any other op, the slot is undefined if a bit is, and has the shadow of
  /// its lowest part.
  Slot toSlot() const;
  /// Whether `slot` may have parts.
  static bool isPacked(const Slot &slot) {
    return slot.magnitude < 0 || isShadowPair(slot);
  }

  /// Some bits, as when a value is spread over memory: the shadow of a part
  /// goes with its lowest bit, and `append` makes it whole again.
  Word split(unsigned first, unsigned count) const;
  /// Some bits, as an integer op takes them: what is left of a part has been
  /// computed from it.
  Word extract(unsigned first, unsigned count) const;
  /// Puts `higher` above these bits.
  Word &append(const Word &higher);
  /// To `newWidth` bits, with zeros or with the highest bit.
  Word &extend(unsigned newWidth, bool isSigned = false);
  /// The bitwise `and` or `or`.
  Word combine(const Word &other, bool isOr) const;

  bool isAllOnes() const { return !undefined && bits == getMask(0, width); }
  bool isZero() const { return !undefined && !bits; }

private:
  struct Part {
    unsigned first, count;
    StoredShadow shadow;
  };

  static uint64_t getMask(unsigned first, unsigned count) {
    return count ? llvm::maskTrailingOnes<uint64_t>(count) << first : 0;
  }
  Word take(unsigned first, unsigned count, bool isSplit) const;

  unsigned width = 0;
  uint64_t bits = 0;
  /// The bits that have `taint`.
  uint64_t undefined = 0;
  Taint taint = 0;
  llvm::SmallVector<Part, 2> parts;
};

/// Regroups `source` as `result`, the first element holding the lowest bits.
/// Zeros follow the last.
void regroupWords(unsigned fromWidth, llvm::ArrayRef<Slot> source,
                  unsigned toWidth, llvm::MutableArrayRef<Slot> result);

} // namespace cg::interp

#endif // CG_INTERPRETER_SPIRV_WORDS_H
