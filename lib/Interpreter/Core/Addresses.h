// Pointers. Each buffer whose address is taken lies alone in the middle of a
// wide window of the address space. So an address tells its buffer, however it
// has travelled through integers and memory, and an overrun reaches no other.

#ifndef CG_INTERPRETER_CORE_ADDRESSES_H
#define CG_INTERPRETER_CORE_ADDRESSES_H

#include "Buffer.h"
#include "llvm/ADT/DenseMap.h"

namespace cg::interp {

class Thread;

/// The buffers whose addresses the host, or one workgroup, has taken.
struct AddressTable {
  /// Indexed by window.
  std::vector<BufferRef> buffers;
  llvm::DenseMap<const Buffer *, uint32_t> windows;
  /// In a full table, where the search for a freed buffer goes on.
  uint32_t nextToReuse = 0;
};

constexpr unsigned log2WindowBytes = 40;

inline uint64_t getWindow(uint64_t address) {
  return address >> log2WindowBytes;
}

/// How many bytes `address` lies after the start of its buffer.
inline int64_t getByteOffset(uint64_t address) {
  constexpr int64_t windowBytes = int64_t{1} << log2WindowBytes;
  return static_cast<int64_t>(address % windowBytes) - windowBytes / 2;
}

/// Sets `address` to that of the position `view.base`.
bool takeAddress(Thread &thread, const View &view, uint64_t &address);
/// Null if `address` is in the window of no buffer.
const BufferRef *findBuffer(const Thread &thread, uint64_t address);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_ADDRESSES_H
