// What the race detector remembers of a buffer.
//
// Nothing orders two workgroups of a launch, and a barrier orders all threads
// of one. So an access needs no vector clock, only its group, its thread and
// its epoch: the number of barriers that came before it. Threads and epochs
// matter only while their group runs; of the others half a byte is kept.

#ifndef CG_INTERPRETER_CORE_ACCESSHISTORY_H
#define CG_INTERPRETER_CORE_ACCESSHISTORY_H

#include "Buffer.h"
#include "llvm/ADT/DenseMap.h"

#include <array>

namespace cg::interp {

struct Accessor {
  static constexpr int64_t maxThreads = 1024;

  int64_t group = 0;
  uint32_t thread = 0;
  uint64_t epoch = 0;
  /// The barriers that order only shared memory, which `epoch` leaves out.
  uint64_t sharedBarriers = 0;
  /// Set while the thread does its share of a matrix load or store.
  bool actsForSubgroup = false;

  /// This, with the epoch that holds for accesses to `buffer`.
  Accessor in(const Buffer &buffer) const {
    Accessor result = *this;
    result.epoch += buffer.storage == Storage::Workgroup ? sharedBarriers : 0;
    return result;
  }
};

/// What some accesses did. Modes combine by bitwise or.
enum AccessMode : uint8_t { Reading = 1, Updating = 2, Writing = 4 };

/// What it takes for accesses that nothing orders to be a race.
enum class Conflict { Never, IfValuesDiffer, Always };

inline Conflict getConflict(unsigned modes) {
  if (modes & (modes - 1))
    return Conflict::Always;
  return modes == Writing ? Conflict::IfValuesDiffer : Conflict::Never;
}

/// The accesses of the group that one host thread is running.
class alignas(64) GroupHistory {
public:
  struct Cell {
    /// Adds an access, and says how it stands to the others of its epoch.
    Conflict add(uint32_t by, AccessMode mode) {
      if (!modes)
        thread = by;
      modes |= mode;
      manyThreads |= thread != by;
      isTouched = true;
      return manyThreads ? getConflict(modes) : Conflict::Never;
    }

    /// The first thread of the epoch, and what all did in it.
    uint16_t thread : 10;
    uint16_t manyThreads : 1;
    uint16_t modes : 3;
    /// These two outlast the epoch.
    uint16_t isTouched : 1;
    uint16_t isCopyTarget : 1;
  };

  static constexpr int64_t pageGranules = 256;

  GroupHistory(MemoryBudget &budget, int64_t granules);

  /// Forgets all, unless `group` is the one that it remembers.
  void enter(int64_t group) {
    if (group != currentGroup)
      restart(group);
  }

  /// The cell of `granule`, which those up to the end of its page follow. Null
  /// if the budget lacks the page.
  Cell *find(int64_t granule, uint64_t epoch) {
    uint32_t number =
        directory.get() ? directory.get()[granule / pageGranules] : 0;
    Page *page = number ? pages[number - 1].get() : addPage(granule, epoch);
    if (!page)
      return nullptr;
    if (page->epoch != epoch)
      startEpoch(*page, epoch);
    return &page->cells[granule % pageGranules];
  }

  /// For each granule, how many asynchronous copies are still reading it.
  llvm::DenseMap<int64_t, int64_t> copySources;

private:
  struct Page {
    uint64_t epoch;
    int64_t place;
    std::array<Cell, pageGranules> cells;
  };

  void restart(int64_t group);
  Page *addPage(int64_t granule, uint64_t epoch);
  static void startEpoch(Page &page, uint64_t epoch);

  int64_t currentGroup = -1;
  int64_t places;
  /// For each page of the buffer, its number in `pages` from 1, or 0.
  ZeroedArray<uint32_t> directory;
  /// Those from `pagesUsed` on are left from earlier groups.
  std::vector<std::unique_ptr<Page>> pages;
  size_t pagesUsed = 0;
  Reservation reservation;
};

/// What all groups did to each granule, and whether there were several.
class LaunchHistory {
public:
  /// Converts to false if the budget lacks it. `isShared` says that several
  /// host threads will add to it at once.
  LaunchHistory(MemoryBudget &budget, int64_t granules, bool isShared);
  explicit operator bool() const { return cells.get(); }

  /// Adds an access, and says how it stands to those of other groups.
  Conflict add(int64_t granule, AccessMode mode, bool isGroupsFirst) {
    std::atomic_ref pair(cells.get()[granule / 2]);
    unsigned shift = granule % 2 * 4;
    uint8_t before = pair.load(std::memory_order_relaxed);
    while (true) {
      unsigned cell = before >> shift & 15;
      cell |= mode | (isGroupsFirst && cell ? manyGroups : 0);
      uint8_t after = before | cell << shift;
      if (!isShared)
        pair.store(after, std::memory_order_relaxed);
      else if (after != before && !pair.compare_exchange_weak(
                                      before, after, std::memory_order_relaxed))
        continue;
      return cell & manyGroups ? getConflict(cell - manyGroups)
                               : Conflict::Never;
    }
  }

  bool isWritten(int64_t granule) const {
    return cells.get()[granule / 2] >> granule % 2 * 4 & Writing;
  }

  const bool isShared;

private:
  static constexpr unsigned manyGroups = 8;

  Reservation reservation;
  ZeroedArray<uint8_t> cells;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_ACCESSHISTORY_H
