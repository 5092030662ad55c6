// Checked access to memory through a pointer of the spirv dialect. The code may
// move words where the buffer has narrower elements, and the last of those
// words may reach past its end.

#ifndef CG_INTERPRETER_SPIRV_ACCESS_H
#define CG_INTERPRETER_SPIRV_ACCESS_H

#include "Interpreter/Core/Decoder.h"
#include "Words.h"

namespace cg::interp {

/// What an access chain gives for an `index` outside its array. `length` is 0
/// for a runtime array. Only an access through it is an error.
Slot makeStrayPointer(int64_t index, uint32_t length);
inline bool isStray(const Slot &pointer) { return pointer.bits >> 63; }
/// `pointer`, moved on unless it is stray.
Slot advancePointer(const Slot &pointer, int64_t bytes);

/// Access consecutive scalars.
bool loadScalars(Thread &t, const Slot &pointer, ScalarType type,
                 llvm::MutableArrayRef<Slot> scalars,
                 AccessKind kind = AccessKind::Read);
bool storeScalars(Thread &t, const Slot &pointer, ScalarType type,
                  llvm::ArrayRef<Slot> scalars,
                  AccessKind kind = AccessKind::Write);

/// Loads a word for the sake of one narrow element, while other threads may be
/// writing the rest. `checkBitRead` has to follow, with a bit of that element.
bool loadForOneElement(Thread &t, const Slot &pointer, ScalarType type,
                       Slot &word);
bool checkBitRead(Thread &t, const Slot &pointer, ScalarType type,
                  uint64_t bit);

/// Atomically sets a word to `word & kept | added`. That is a plain write if it
/// replaces some elements of the buffer, and leaves the others alone.
bool storeUnderMask(Thread &t, const Slot &pointer, ScalarType type,
                    const Slot &kept, const Slot &added);

/// Emits the access to all of `value`, which is of the pointee's `type`.
void emitSpirvAccess(Decoder &d, Reg pointer, mlir::Type type, Reg value,
                     bool isStore);

/// Emits the `checkBitRead` for `shift`, if it picks an element of a loaded
/// word.
void emitElementCheck(Decoder &d, mlir::Operation *shift);

} // namespace cg::interp

#endif // CG_INTERPRETER_SPIRV_ACCESS_H
