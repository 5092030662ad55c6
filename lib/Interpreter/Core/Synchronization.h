// Happens-before in full, for the buffers on which barriers alone leave a race.
//
// The code of a thread between two synchronizing ops is a node of a graph, with
// edges to the nodes that it comes after. Vector clocks would cost the square
// of the number of threads; this costs a search back to the other access.

#ifndef CG_INTERPRETER_CORE_SYNCHRONIZATION_H
#define CG_INTERPRETER_CORE_SYNCHRONIZATION_H

#include "AccessHistory.h"
#include "llvm/ADT/DenseSet.h"

#include <memory>
#include <queue>

namespace cg::interp {

class Thread;

/// Later nodes have greater numbers. 0 comes before everything.
using SyncNode = uint32_t;

/// Where a thread is in the graph.
struct SyncPoint {
  SyncNode node = 0;
  /// If not, the thread comes after `node`, and others may too.
  bool isOwn = false;
  /// The last and the earliest node that a search found before the thread. Each
  /// wait for an mbarrier would otherwise search back to its initialization.
  std::array<SyncNode, 2> found = {};
};

class SyncGraph {
public:
  /// A node that comes after all of `earlier`.
  SyncNode join(Thread &thread, llvm::ArrayRef<SyncNode> earlier);
  /// Orders what each of `threads` has done before what any does next. Does
  /// nothing in a run that needs no graph.
  static void joinThreads(llvm::ArrayRef<Thread *> threads);
  /// The node of what `thread` does now.
  SyncNode getOwnNode(Thread &thread);
  /// Whether `node` is the thread's own, or comes before it.
  bool precedes(SyncNode node, Thread &thread);

private:
  llvm::ArrayRef<SyncNode> getEdges(SyncNode node) const;

  /// The edges of a node end where those of the next start.
  std::vector<size_t> edgeStarts = {0, 0};
  std::vector<SyncNode> edges;

  /// The latest search, which goes on if the next starts from the same node.
  SyncNode searchStart = 0;
  uint32_t searches = 0;
  std::priority_queue<SyncNode> frontier;
  /// For each node, the latest search that reached it.
  std::vector<uint32_t> reachedBy = {0};
};

/// The accesses to a buffer that a later one could race with.
class OrderedHistory {
public:
  struct Access {
    Accessor accessor;
    SyncNode node;
    AccessMode mode;
    /// The modes of the list up to here, without its first access.
    uint8_t laterModes;
  };

  /// Adjacent granules that have one past.
  struct Span {
    int64_t begin, end;
  };

  explicit OrderedHistory(MemoryBudget &budget) : reservation(budget, 0) {}

  /// The first span of an access to the granules in [begin, end); none if the
  /// budget lacks the room.
  std::optional<Span> getSpan(int64_t begin, int64_t end);
  /// An earlier access that races with this one, if any. `isRepeat` says that
  /// this is a write that changes nothing.
  const Access *findRace(Thread &thread, const Accessor &who, Span span,
                         AccessMode mode, bool isRepeat);
  /// Returns false if the budget lacks the room.
  bool add(Thread &thread, const Accessor &who, Span span, AccessMode mode,
           bool isRepeat);

  /// What came before an atomic on a granule comes before whatever follows a
  /// later one that acquires.
  void acquire(Thread &thread, int64_t granule);
  void release(Thread &thread, int64_t granule);

private:
  /// Granules with the same past, such as those of a tile, share one list.
  using List = std::shared_ptr<llvm::SmallVector<Access, 1>>;
  struct Past {
    List list;
    /// How many accesses the budget has been charged for.
    size_t charged = 0;
  };

  /// An aligned block of this many granules has a single past, until an access
  /// takes only a part of it. The rows of a tensor copy are such blocks.
  static constexpr int64_t blockGranules = 64;

  Past &getPast(Span span);
  bool charge(Past &past);
  List extend(List list, const Access &access, bool replaces);

  llvm::DenseMap<int64_t, Past> granules, blocks;
  llvm::DenseSet<int64_t> splitBlocks;
  /// The latest list that was not extended in place, and what became of it.
  struct {
    List before, after;
    bool replaces = false;
  } lastCopy;
  llvm::DenseMap<int64_t, SyncNode> released;
  Reservation reservation;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_SYNCHRONIZATION_H
