// The copy engine and the tensor cores work beside the threads of a workgroup.
// Here each of their instructions does its work at once, and leaves what tells
// whether the program waits for it as it must.

#ifndef CG_INTERPRETER_NVIDIA_ASYNCUNITS_H
#define CG_INTERPRETER_NVIDIA_ASYNCUNITS_H

#include "Interpreter/Core/Thread.h"

namespace cg::interp {

/// The unit in which those instructions move and swizzle memory.
constexpr int64_t chunkBytes = 16;

/// Where the chunk at `address` lies in rows that are swizzled over
/// `spanBytes`. A span of one chunk is no swizzle. The pattern starts anew at
/// each multiple of 8 lines of 128 bytes, or `firstLine` lines later.
inline uint64_t swizzleAddress(uint64_t address, int64_t spanBytes,
                               uint64_t firstLine = 0) {
  uint64_t line = address / 128 - firstLine;
  return address ^ (line * chunkBytes & (spanBytes - 1));
}

struct ByteRange {
  uint64_t address;
  int64_t bytes;
};

struct AsyncUnits {
  /// Those of the workgroup of `t`.
  static AsyncUnits &of(Thread &t);

  /// A bulk copy to global memory that is not yet waited for.
  struct Store {
    const Instruction *start;
    /// How many groups had been committed before it.
    int64_t group;
    std::vector<ByteRange> sources, destinations;
  };
  struct ThreadState {
    /// How often in a row it has found a barrier unfinished.
    int64_t failedPolls = 0;
    std::vector<Store> stores;
    int64_t committedStores = 0;
  };

  /// The `wgmma` instructions between two commits.
  struct ProductGroup {
    const Instruction *start = nullptr;
    /// Whether one op has issued them all.
    bool isOfOneOp = true;
    bool needsProxyFence = false;
    std::vector<ByteRange> operands;
    uint64_t checksum = 0;
  };
  struct WarpgroupState {
    bool isFenced = false;
    ProductGroup open;
    std::deque<ProductGroup> committed;
    int64_t finishedGroups = 0;
  };

  struct NamedBarrier {
    /// The node of each thread that has arrived in this round.
    llvm::SmallVector<SyncNode, 0> arrivals;
    uint64_t finishedRounds = 0;
    SyncNode lastEnd = 0;
  };

  std::array<ThreadState, Accessor::maxThreads> threads;
  std::array<WarpgroupState, Accessor::maxThreads / 128> warpgroups;
  std::array<NamedBarrier, 16> barriers;
  /// The addresses of the tensor maps that a fence has acquired.
  llvm::SmallVector<uint64_t> acquiredMaps;
  /// Shared memory as these units may still see it: what they wrote, and what
  /// threads had written by the last proxy fence.
  llvm::DenseMap<const Buffer *, std::vector<uint8_t>> proxyViews;
};

/// Makes the accesses of `work` as a unit that `t` sets going. They come after
/// what `t` has done, but before nothing that it does later.
bool runDetached(Thread &t, llvm::function_ref<bool()> work);

/// Makes all the checks of an access to `range`, and moves no data.
bool checkRange(Thread &t, ByteRange range, AccessKind kind);
/// The bytes of `range`, which has passed such a check.
llvm::ArrayRef<uint8_t> getBytes(Thread &t, ByteRange range);
/// Fails unless `pointer` points into shared memory. `what` lies there.
bool requireShared(Thread &t, const Slot &pointer, llvm::StringRef what);

/// `fence.proxy.async`.
bool fenceAsyncProxy(Thread &t);
/// Notes that a unit has written `range` of shared memory.
void noteAsyncWrite(Thread &t, ByteRange range);
/// Fails if a thread has changed `range` of shared memory since the last fence.
bool checkAsyncRead(Thread &t, ByteRange range);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_ASYNCUNITS_H
