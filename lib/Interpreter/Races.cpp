#include "cg/Interpreter/Races.h"

#include "cg/Interpreter/Memory.h"

using namespace mlir;

namespace cg::interp {
namespace {

/// What some accesses did. Modes combine by bitwise or, and accesses of
/// different threads conflict exactly if that gives `Exclusive`.
enum Mode : uint64_t { Untouched, OnlyRead, OnlyAtomic, Exclusive };

/// The summary of the accesses to one granule.
struct Cell {
  /// The first group to come, and what all groups did.
  uint64_t group : 24;
  uint64_t manyGroups : 1;
  uint64_t launchMode : 2;
  /// That group's latest epoch, its first thread in it, and what all did in it.
  uint64_t epoch : 23;
  uint64_t thread : 10;
  uint64_t manyThreads : 1;
  uint64_t epochMode : 2;
  uint64_t copyInFlight : 1;
};

} // namespace

static Mode getMode(AccessKind kind) {
  if (kind == AccessKind::Read)
    return OnlyRead;
  return kind == AccessKind::Atomic ? OnlyAtomic : Exclusive;
}

/// Adds an access to `cell`. Returns false if it races with an earlier one.
LLVM_ATTRIBUTE_ALWAYS_INLINE static bool addAccess(Cell &cell, Accessor who,
                                                   AccessKind kind) {
  if (cell.copyInFlight && kind != AccessKind::CopyEnd)
    return false;
  cell.copyInFlight = kind == AccessKind::CopyStart;

  Mode mode = getMode(kind);
  if (cell.launchMode == Untouched)
    cell.group = who.group;
  cell.launchMode |= mode;
  cell.manyGroups |= cell.group != who.group;
  if (cell.manyGroups)
    return cell.launchMode != Exclusive;

  if (cell.epochMode == Untouched || cell.epoch != who.epoch) {
    cell.epoch = who.epoch;
    cell.thread = who.thread;
    cell.manyThreads = false;
    cell.epochMode = mode;
    return true;
  }
  cell.epochMode |= mode;
  cell.manyThreads |= cell.thread != who.thread;
  return !cell.manyThreads || cell.epochMode != Exclusive;
}

static bool addAccessConcurrently(uint64_t &word, Accessor who,
                                  AccessKind kind) {
  std::atomic_ref shared(word);
  uint64_t before = shared.load(std::memory_order_relaxed);
  while (true) {
    auto cell = std::bit_cast<Cell>(before);
    if (!addAccess(cell, who, kind))
      return false;
    auto after = std::bit_cast<uint64_t>(cell);
    if (after == before ||
        shared.compare_exchange_weak(before, after, std::memory_order_relaxed))
      return true;
  }
}

bool RaceShadow::attach(Thread &thread, Buffer &buffer) {
  auto shadow = std::make_unique<RaceShadow>();
  int64_t count = buffer.getGranuleCount();
  shadow->reservation =
      Reservation(thread.machine.memory, count * sizeof(Cell));
  if (shadow->reservation)
    shadow->cells = ZeroedArray<uint64_t>(count);
  if (!shadow->cells.get())
    return thread.failOutOfMemory("the race history of " + Twine(count) +
                                  " elements");
  // What a kernel's thread attaches, only its workgroup can reach.
  shadow->concurrent = thread.machine.concurrent && !thread.workgroup;
  const std::optional<Watch> &watch = thread.machine.plan.watch;
  if (watch && watch->origin == buffer.origin)
    shadow->watched = watch->granule;
  buffer.races = std::move(shadow);
  return true;
}

bool RaceShadow::record(Thread &thread, const View &view, int64_t begin,
                        int64_t end, AccessKind kind) {
  Accessor who = thread.accessor;
  uint64_t *words = cells.get();
  // Neighbouring granules mostly have one history, and so one update.
  uint64_t lastBefore = 0;
  uint64_t lastAfter = 0;
  for (int64_t granule = begin; granule < end; ++granule) {
    if (concurrent) {
      if (!addAccessConcurrently(words[granule], who, kind))
        return report(thread, view, granule, kind);
      continue;
    }
    if (granule == begin || words[granule] != lastBefore) {
      lastBefore = words[granule];
      auto cell = std::bit_cast<Cell>(lastBefore);
      if (!addAccess(cell, who, kind))
        return report(thread, view, granule, kind);
      lastAfter = std::bit_cast<uint64_t>(cell);
    }
    words[granule] = lastAfter;
  }
  if (watched >= begin && watched < end)
    logWatched(thread, kind);
  return true;
}

bool RaceShadow::isWritten(int64_t granule) const {
  return std::bit_cast<Cell>(cells.get()[granule]).launchMode == Exclusive;
}

static StringRef getNoun(AccessKind kind) {
  switch (kind) {
  case AccessKind::Read:
    return "read";
  case AccessKind::Atomic:
    return "atomic update";
  case AccessKind::Write:
    return "write";
  default:
    return "asynchronous write";
  }
}

void RaceShadow::logWatched(Thread &thread, AccessKind kind) {
  Accessor who = thread.accessor;
  if (kind == AccessKind::CopyEnd)
    log.erase({who.group, who.thread, AccessKind::CopyStart});
  std::string text = ("the other access is this " + getNoun(kind)).str();
  if (std::string name = thread.describe(); !name.empty())
    text += ", in " + name;
  log.insert_or_assign({who.group, who.thread, kind},
                       Access{kind, who, {thread.pc->op->getLoc(), text}});
}

/// Why nothing orders an access after an earlier one; empty if something does.
static StringRef explainRace(Accessor earlier, AccessKind earlierKind,
                             Accessor later, AccessKind laterKind) {
  if (earlierKind == AccessKind::CopyStart)
    return ", which has not been waited for";
  if ((getMode(earlierKind) | getMode(laterKind)) != Exclusive)
    return "";
  if (earlier.group != later.group)
    return "; nothing orders the two";
  if (earlier.thread == later.thread || earlier.epoch != later.epoch)
    return "";
  return earlierKind == AccessKind::CopyEnd
             ? "; no barrier follows its wait"
             : "; no barrier lies between the two";
}

bool RaceShadow::report(Thread &thread, const View &view, int64_t granule,
                        AccessKind kind) const {
  const Buffer &buffer = *view.buffer;
  thread.worker.suspect = {buffer.origin, granule};
  std::vector<Note> notes;
  for (const Access &other : llvm::make_second_range(log)) {
    StringRef reason =
        explainRace(other.accessor, other.kind, thread.accessor, kind);
    if (granule == watched && !reason.empty()) {
      notes.push_back({other.note.location, other.note.message + reason.str()});
      break;
    }
  }
  notes.push_back(describeOrigin(buffer));
  int64_t position = granule << buffer.log2Granule >> view.element.log2Bits;
  return thread.fail(FailureKind::DataRace,
                     getNoun(kind) + " of " + describeElement(view, position),
                     std::move(notes));
}

RaceScope::~RaceScope() {
  for (const BufferRef &buffer : tracked)
    buffer->races.reset();
  for (const BufferRef &buffer : frozen)
    buffer->readOnly = false;
}

bool RaceScope::track(Thread &thread, const BufferRef &buffer) {
  if (buffer->races || buffer->readOnly || !thread.machine.options.checks)
    return true;
  tracked.push_back(buffer);
  return RaceShadow::attach(thread, *buffer);
}

void RaceScope::freeze(const BufferRef &buffer) {
  if (buffer->races || buffer->readOnly)
    return;
  buffer->readOnly = true;
  frozen.push_back(buffer);
}

} // namespace cg::interp
