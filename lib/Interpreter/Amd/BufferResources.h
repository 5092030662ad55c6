// AMD's buffer resources: a range of memory, outside which a load gives 0 and a
// store does nothing. A pointer in address space 7 or 8 names a resource and an
// offset in it.

#ifndef CG_INTERPRETER_AMD_BUFFERRESOURCES_H
#define CG_INTERPRETER_AMD_BUFFERRESOURCES_H

#include "Interpreter/Core/Memory.h"

namespace cg::interp::amd {

struct BufferResource {
  /// Each scalar is checked by itself. Chips differ on a word that is partly
  /// inside.
  bool access(Thread &t, uint32_t offset, ScalarType type,
              llvm::MutableArrayRef<Slot> scalars, AccessKind kind,
              bool isStore) const;

  uint64_t base;
  uint64_t bytes;
};

/// No buffer's window lies this high.
constexpr uint64_t resourceBit = uint64_t{1} << 63;

inline bool pointsIntoResource(const Slot &pointer) {
  return pointer.bits & resourceBit && !pointer.taint;
}

/// Sets `pointer` to the start of `resource`.
bool pointIntoResource(Thread &t, BufferResource resource, Slot &pointer);
/// Nothing if `pointer` is made up, or is an ordinary one.
std::optional<BufferResource> findResource(const Slot &pointer);

/// Accesses the scalars at a `pointer` into a resource.
bool accessResource(Thread &t, const Slot &pointer, ScalarType type,
                    llvm::MutableArrayRef<Slot> scalars, AccessKind kind,
                    bool isStore);
/// The address that a `pointer` into a resource stands for, or that of the
/// resource if it lies outside.
Slot getPlainPointer(const Slot &pointer);

} // namespace cg::interp::amd

#endif // CG_INTERPRETER_AMD_BUFFERRESOURCES_H
