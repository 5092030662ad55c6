#include "BufferResources.h"

#include "Interpreter/Lowered/Pointers.h"
#include "llvm/ADT/MapVector.h"

namespace cg::interp::amd {

/// The base and size of each resource, by the window that stands for it. A
/// workgroup stays on one host thread, and its addresses recur in the next.
static thread_local llvm::MapVector<std::pair<uint64_t, uint64_t>, uint64_t>
    resources;

bool BufferResource::access(Thread &t, uint32_t offset, ScalarType type,
                            llvm::MutableArrayRef<Slot> scalars,
                            AccessKind kind, bool isStore) const {
  uint64_t each = std::max(type.getWidth() / 8, 1U);
  auto run = [&](uint64_t at, llvm::MutableArrayRef<Slot> some) {
    return isStore ? storeTo(t, {base + at}, type, some, kind)
                   : loadFrom(t, {base + at}, type, some, kind);
  };
  if (offset + each * scalars.size() <= bytes)
    return run(offset, scalars);
  for (Slot &scalar : scalars) {
    if (offset + each > bytes) {
      if (!isStore)
        scalar = {};
    } else if (!run(offset, scalar)) {
      return false;
    }
    offset += each;
  }
  return true;
}

bool pointIntoResource(Thread &t, BufferResource resource, Slot &pointer) {
  if (!t.workgroup || resources.size() == getWindow(resourceBit))
    return t.fail(FailureKind::Unsupported,
                  "a buffer resource on the host, or millions of them");
  uint64_t window =
      resources.try_emplace({resource.base, resource.bytes}, resources.size())
          .first->second;
  pointer = {resourceBit | (2 * window + 1) << (log2WindowBytes - 1)};
  return true;
}

std::optional<BufferResource> findResource(const Slot &pointer) {
  uint64_t window = getWindow(pointer.bits ^ resourceBit);
  if (pointer.taint || window >= resources.size())
    return std::nullopt;
  auto [base, bytes] = resources.begin()[window].first;
  return BufferResource{base, bytes};
}

bool accessResource(Thread &t, const Slot &pointer, ScalarType type,
                    llvm::MutableArrayRef<Slot> scalars, AccessKind kind,
                    bool isStore) {
  std::optional<BufferResource> resource = findResource(pointer);
  if (!resource)
    return t.fail(FailureKind::Unsupported,
                  "an address that is near no buffer");
  return resource->access(t, static_cast<uint32_t>(pointer.bits), type, scalars,
                          kind, isStore);
}

Slot getPlainPointer(const Slot &pointer) {
  std::optional<BufferResource> resource = findResource(pointer);
  if (!resource)
    return {pointer.bits ^ resourceBit};
  uint32_t offset = static_cast<uint32_t>(pointer.bits);
  return {resource->base + (offset < resource->bytes ? offset : 0)};
}

} // namespace cg::interp::amd
