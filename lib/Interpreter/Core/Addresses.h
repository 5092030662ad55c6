// Pointers. Each buffer whose address is taken lies alone in the middle of a
// wide window of the address space. So an address tells its buffer, however it
// has travelled through integers and memory, and an overrun reaches no other.
//
// Shared memory also has short addresses, as on a GPU: its buffers lie one
// after another from 0, and the low bits of their pointers say where.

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
/// A buffer of shared memory starts a page, and has the window of that page.
constexpr uint64_t firstSharedWindow = 1 << 22;
constexpr int64_t sharedPageBytes = 1024;

inline uint64_t getWindow(uint64_t address) {
  return address >> log2WindowBytes;
}

/// How many bytes `address` lies after the start of its buffer.
inline int64_t getByteOffset(uint64_t address) {
  constexpr int64_t windowBytes = int64_t{1} << log2WindowBytes;
  int64_t page = getWindow(address) - firstSharedWindow;
  return static_cast<int64_t>(address % windowBytes) - windowBytes / 2 -
         std::max<int64_t>(page, 0) * sharedPageBytes;
}

/// Sets `address` to that of the position `view.base`.
bool takeAddress(Thread &thread, const View &view, uint64_t &address);
/// Null if `address` is in the window of no buffer.
const BufferRef *findBuffer(const Thread &thread, uint64_t address);
/// The pointer for a short address, into the last buffer that starts no later.
/// Any other address stays as it is.
uint64_t widenSharedAddress(const Thread &thread, uint64_t address);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_ADDRESSES_H
