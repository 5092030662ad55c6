#include "Races.h"

#include "Memory.h"
#include "RawAccess.h"
#include "Workgroup.h"

using namespace mlir;

namespace cg::interp {

static bool failHistory(Thread &thread, const Buffer &buffer) {
  return thread.failOutOfMemory("the race history of " +
                                Twine(buffer.getGranuleCount()) + " elements");
}

bool RaceShadow::attach(Thread &thread, Buffer &buffer) {
  Machine &machine = thread.machine;
  auto shadow = std::make_unique<RaceShadow>();
  int64_t count = buffer.getGranuleCount();
  // What a kernel's thread attaches, only its workgroup can reach.
  unsigned jobs = thread.workgroup ? 1 : machine.jobs;
  for (unsigned job = 0; job < jobs; ++job)
    shadow->groups.emplace_back(machine.memory, count);
  if (!thread.workgroup &&
      !shadow->launch.emplace(machine.memory, count, /*isShared=*/jobs > 1))
    return failHistory(thread, buffer);
  if (thread.worker.graph)
    shadow->inGraph = std::make_unique<OrderedHistory>(machine.memory);
  shadow->isOrdered =
      llvm::is_contained(machine.plan.ordered, buffer.origin) ||
      (buffer.storage == Storage::Workgroup && thread.workgroup &&
       thread.workgroup->launch.hasMbarriers);
  if (machine.plan.watch && machine.plan.watch->origin == buffer.origin)
    shadow->watched = machine.plan.watch->granule;
  buffer.races = std::move(shadow);
  return true;
}

/// Whether `touch` writes to `granule` what is there already.
static bool isRepeat(const Touch &touch, int64_t granule) {
  if (touch.values.empty())
    return false;
  const View &view = touch.view;
  unsigned log2Granule = view.buffer->log2Granule;
  int64_t first = granule << log2Granule >> view.element.log2Bits;
  int64_t last = (((granule + 1) << log2Granule) - 1) >> view.element.log2Bits;
  last = std::min(last, touch.position + std::ssize(touch.values) - 1);
  for (int64_t at = std::max(first, touch.position); at <= last; ++at) {
    Slot present;
    readScalars(view, at, present);
    Slot value = touch.values[at - touch.position];
    if (present.bits != value.bits ||
        view.buffer->taints.get()[granule] != value.taint)
      return false;
  }
  return true;
}

/// Decides on an access that no barrier orders with an earlier one.
LLVM_ATTRIBUTE_NOINLINE bool
RaceShadow::judge(Thread &thread, const Touch &touch, int64_t granule,
                  Conflict inGroup, Conflict inLaunch) const {
  if (isOrdered)
    return true;
  // Another host thread may be about to write. The run that watches the granule
  // has only one, and can tell.
  bool canCompare = inLaunch == Conflict::Never || !launch->isShared;
  if (std::max(inGroup, inLaunch) == Conflict::Always || !canCompare ||
      !isRepeat(touch, granule))
    return report(thread, touch, granule);
  thread.worker.outcome.repeatedWrites.insert(thread.pc->op);
  return true;
}

bool RaceShadow::recordSources(Thread &thread, const Touch &touch,
                               GroupHistory &group, int64_t begin,
                               int64_t end) const {
  for (int64_t granule = begin; granule < end; ++granule) {
    auto copies = group.copySources.find(granule);
    if (touch.kind == AccessKind::SourceStart)
      ++group.copySources[granule];
    else if (copies == group.copySources.end())
      continue;
    else if (touch.kind != AccessKind::SourceEnd)
      return report(thread, touch, granule);
    else if (--copies->second == 0)
      group.copySources.erase(copies);
  }
  return true;
}

bool RaceShadow::recordInGraph(Thread &thread, const Touch &touch,
                               int64_t begin, int64_t end) {
  AccessMode mode = getMode(touch.kind);
  Accessor who = thread.accessor.in(*touch.view.buffer);
  if (touch.kind == AccessKind::Acquire)
    inGraph->acquire(thread, begin);
  for (int64_t next = begin; isOrdered && next < end;) {
    std::optional<OrderedHistory::Span> span = inGraph->getSpan(next, end);
    if (!span)
      return failHistory(thread, *touch.view.buffer);
    int64_t changed = span->begin;
    while (changed < span->end && isRepeat(touch, changed))
      ++changed;
    bool repeats = changed == span->end;
    if (const auto *other =
            inGraph->findRace(thread, who, *span, mode, repeats))
      return report(thread, touch, repeats ? span->begin : changed,
                    &other->accessor);
    // The store of an atomic stands for its read, and a wait changes nothing.
    if (touch.kind != AccessKind::Acquire &&
        !inGraph->add(thread, who, *span, mode, repeats))
      return failHistory(thread, *touch.view.buffer);
    next = span->end;
  }
  if (touch.kind == AccessKind::Atomic)
    inGraph->release(thread, begin);
  return true;
}

bool RaceShadow::record(Thread &thread, const Touch &touch, int64_t begin,
                        int64_t end) {
  const Accessor who = thread.accessor.in(*touch.view.buffer);
  const AccessKind kind = touch.kind;
  const AccessMode mode = getMode(kind);
  GroupHistory &group = groups[groups.size() > 1 ? thread.worker.number : 0];
  group.enter(who.group);
  if (kind != AccessKind::Read &&
      (kind == AccessKind::SourceStart || !group.copySources.empty()) &&
      !recordSources(thread, touch, group, begin, end))
    return false;

  // Where the graph decides, the cells tell only of asynchronous copies.
  if (isOrdered && kind == AccessKind::CopyStart)
    hasCopies = true;
  bool needsCells = !isOrdered || launch || hasCopies;
  GroupHistory::Cell *next = nullptr;
  for (int64_t granule = begin; needsCells && granule < end;
       ++granule, ++next) {
    if (granule == begin || granule % GroupHistory::pageGranules == 0) {
      next = group.find(granule, who.epoch);
      if (!next)
        return failHistory(thread, *touch.view.buffer);
    }
    GroupHistory::Cell cell = *next;
    if (cell.isCopyTarget && kind != AccessKind::CopyEnd)
      return report(thread, touch, granule);
    cell.isCopyTarget = kind == AccessKind::CopyStart;
    Conflict inLaunch =
        launch ? launch->add(granule, mode, !cell.isTouched) : Conflict::Never;
    Conflict inGroup = cell.add(who.thread, mode);
    *next = cell;
    if ((inGroup != Conflict::Never || inLaunch != Conflict::Never) &&
        !judge(thread, touch, granule, inGroup, inLaunch))
      return false;
  }
  if (inGraph && !recordInGraph(thread, touch, begin, end))
    return false;
  if (watched >= begin && watched < end)
    logWatched(thread, touch);
  return true;
}

static StringRef getNoun(AccessKind kind) {
  switch (kind) {
  case AccessKind::Read:
    return "read";
  case AccessKind::Write:
    return "write";
  case AccessKind::Atomic:
  case AccessKind::Acquire:
    return "atomic update";
  default:
    return getMode(kind) == Reading ? "asynchronous read"
                                    : "asynchronous write";
  }
}

void RaceShadow::logWatched(Thread &thread, const Touch &touch) {
  AccessKind kind = touch.kind;
  Accessor who = thread.accessor.in(*touch.view.buffer);
  if (kind == AccessKind::CopyEnd)
    log.erase({who.group, who.thread, AccessKind::CopyStart});
  if (kind == AccessKind::SourceEnd)
    log.erase({who.group, who.thread, AccessKind::SourceStart});
  std::string text = ("the other access is this " + getNoun(kind)).str();
  if (std::string name = thread.describe(); !name.empty())
    text += ", in " + name;
  log.insert_or_assign({who.group, who.thread, kind},
                       Access{kind, who, {thread.pc->op->getLoc(), text}});
}

/// Why nothing orders an access after an earlier one; empty if something does.
static StringRef explainRace(Accessor earlier, AccessKind earlierKind,
                             Accessor later, AccessKind laterKind) {
  if (getConflict(getMode(earlierKind) | getMode(laterKind)) == Conflict::Never)
    return "";
  if (earlierKind == AccessKind::CopyStart ||
      earlierKind == AccessKind::SourceStart)
    return ", which has not been waited for";
  if (earlier.group != later.group)
    return "; nothing orders the two";
  if (earlier.thread == later.thread || earlier.epoch != later.epoch)
    return "";
  if (earlier.sharedBarriers != later.sharedBarriers)
    return "; the barrier between the two orders only shared memory";
  return earlierKind == AccessKind::CopyEnd ||
                 earlierKind == AccessKind::SourceEnd
             ? "; no barrier follows its wait"
             : "; no barrier lies between the two";
}

/// `other` made the earlier access, if that is known.
LLVM_ATTRIBUTE_NOINLINE bool RaceShadow::report(Thread &thread,
                                                const Touch &touch,
                                                int64_t granule,
                                                const Accessor *other) const {
  const Buffer &buffer = *touch.view.buffer;
  thread.worker.outcome.suspect = {buffer.origin, granule};
  std::vector<Note> notes;
  for (const Access &earlier : llvm::make_second_range(log)) {
    if (other && (other->group != earlier.accessor.group ||
                  other->thread != earlier.accessor.thread))
      continue;
    StringRef reason = explainRace(earlier.accessor, earlier.kind,
                                   thread.accessor.in(buffer), touch.kind);
    // The graph has a copy apart from the thread that started it.
    if (reason.empty() && other && other->epoch == earlier.accessor.epoch &&
        getMode(earlier.kind) == Writing)
      reason = ", which has not been waited for";
    if (granule == watched && !reason.empty()) {
      notes.push_back(
          {earlier.note.location, earlier.note.message + reason.str()});
      break;
    }
  }
  notes.push_back(describeOrigin(buffer));
  int64_t position =
      granule << buffer.log2Granule >> touch.view.element.log2Bits;
  return thread.fail(FailureKind::DataRace,
                     getNoun(touch.kind) + " of " +
                         describeElement(touch.view, position),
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
