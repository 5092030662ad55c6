// Checked access to memory through a pointer.

#ifndef CG_INTERPRETER_LOWERED_POINTERS_H
#define CG_INTERPRETER_LOWERED_POINTERS_H

#include "Interpreter/Core/Decoder.h"
#include "Interpreter/Core/Memory.h"

namespace cg::interp {

inline Slot addBytes(const Slot &pointer, int64_t bytes) {
  return {pointer.bits + bytes, pointer.taint};
}

/// Sets `view` to all the buffer of `pointer`, as scalars of `1 << log2Bits`
/// bits, and `position` to the one that it points at.
bool resolve(Thread &t, const Slot &pointer, unsigned log2Bits, View &view,
             int64_t &position);
/// As `resolve`, with scalars that are bytes or the buffer's granules,
/// whichever are wider.
bool resolveGranules(Thread &t, const Slot &pointer, View &view,
                     int64_t &position);

/// Fails unless `pointer` is a multiple of `bytes`. Any buffer is taken to be
/// aligned to `assumedBytes`.
bool checkPointerAlignment(Thread &t, const Slot &pointer, int64_t bytes,
                           int64_t assumedBytes);

/// Access consecutive scalars of at least a byte each; an `i1` takes a byte.
bool loadFrom(Thread &t, const Slot &pointer, ScalarType type,
              llvm::MutableArrayRef<Slot> scalars,
              AccessKind kind = AccessKind::Read);
bool storeTo(Thread &t, const Slot &pointer, ScalarType type,
             llvm::ArrayRef<Slot> scalars, AccessKind kind = AccessKind::Write);

/// Whether `pointer` is into a buffer with several elements to a byte.
bool pointsAtPacked(const Thread &t, const Slot &pointer);
/// An atomic `and` or `or` with `operand`, of `type`, on such elements. It
/// touches only those that it can change.
bool maskPacked(Thread &t, const Slot &pointer, ScalarType type,
                const Slot &operand, bool isAnd);

/// A plain load or store at a stated alignment, which a loop may repeat.
class RepeatedAccess {
public:
  /// Of `value`, which is a scalar or a vector of scalars of a byte or more.
  RepeatedAccess(Decoder &d, mlir::Value pointer, mlir::Value value,
                 int64_t alignment);

  bool load(Thread &t) const;
  bool store(Thread &t) const;

private:
  const View *findView(Thread &t) const;
  bool check(Thread &t) const;

  Reg pointer, value, position;
  /// The buffer that was last reached from the same base. To make a view for
  /// each access would take longer than the access.
  ViewReg lastView;
  ScalarType type;
  unsigned log2Bits;
  int64_t alignment;
};

/// Appends the characters up to a 0.
bool readString(Thread &t, Slot pointer, std::string &text);

/// `memmove` and `memset`.
bool moveBytes(Thread &t, const Slot &to, const Slot &from, const Slot &bytes);
bool setBytes(Thread &t, const Slot &to, const Slot &byte, const Slot &bytes);

ScalarType getIntegerType(const Thread &t, unsigned width);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWERED_POINTERS_H
