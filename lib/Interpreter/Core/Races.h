// Finds data races by happens-before.
//
// The history of a buffer has no room for the ops involved; a second run that
// watches the granule finds them. Nor does it know that atomics synchronize; a
// second run keeps an `OrderedHistory` of a buffer on which it sees a race.

#ifndef CG_INTERPRETER_CORE_RACES_H
#define CG_INTERPRETER_CORE_RACES_H

#include "Synchronization.h"
#include "cg/Interpreter/Failure.h"
#include "mlir/IR/Value.h"

#include <map>

namespace cg::interp {

enum class AccessKind {
  Read,
  Write,
  Atomic,
  /// The read of an atomic whose result is used. Only then can what follows
  /// depend on the order of the atomics.
  Acquire,
  /// The write of an asynchronous copy: from its start to its wait, it
  /// conflicts with every access.
  CopyStart,
  CopyEnd,
  /// Its read, which for as long conflicts with every write.
  SourceStart,
  SourceEnd,
};

inline AccessMode getMode(AccessKind kind) {
  switch (kind) {
  case AccessKind::Read:
  case AccessKind::SourceStart:
  case AccessKind::SourceEnd:
    return Reading;
  case AccessKind::Atomic:
  case AccessKind::Acquire:
    return Updating;
  default:
    return Writing;
  }
}

/// Scalars of a view that are about to be accessed.
struct Touch {
  const View &view;
  int64_t position;
  AccessKind kind;
  /// What a plain write is to store there; otherwise empty.
  llvm::ArrayRef<Slot> values;
};

/// The accesses to one buffer during one launch or parallel loop.
class RaceShadow {
public:
  /// Gives `buffer` a shadow, or fails `thread` if the budget lacks it.
  static bool attach(Thread &thread, Buffer &buffer);

  /// Notes `touch`, which covers the granules in [begin, end). Fails `thread`
  /// on a race.
  bool record(Thread &thread, const Touch &touch, int64_t begin, int64_t end);
  /// Only for a shadow that the host attached.
  bool isWritten(int64_t granule) const { return launch->isWritten(granule); }

private:
  struct Access {
    AccessKind kind;
    Accessor accessor;
    Note note;
  };

  bool judge(Thread &thread, const Touch &touch, int64_t granule,
             Conflict inGroup, Conflict inLaunch) const;
  bool recordSources(Thread &thread, const Touch &touch, GroupHistory &group,
                     int64_t begin, int64_t end) const;
  bool recordInGraph(Thread &thread, const Touch &touch, int64_t begin,
                     int64_t end);
  void logWatched(Thread &thread, const Touch &touch);
  bool report(Thread &thread, const Touch &touch, int64_t granule,
              const Accessor *other = nullptr) const;

  /// One for each host thread that can reach the buffer.
  std::vector<GroupHistory> groups;
  /// Absent if only one group can reach the buffer.
  std::optional<LaunchHistory> launch;
  /// Present in a run that has a graph.
  std::unique_ptr<OrderedHistory> inGraph;
  /// Whether that holds the accesses too, and has the last word on them.
  bool isOrdered = false;
  bool hasCopies = false;
  int64_t watched = -1;
  /// The last access of each kind by each thread to the watched granule.
  std::map<std::tuple<int64_t, uint32_t, AccessKind>, Access> log;
};

/// Watches buffers for races for as long as it lives.
class RaceScope {
public:
  RaceScope() = default;
  RaceScope(const RaceScope &) = delete;
  RaceScope &operator=(const RaceScope &) = delete;
  ~RaceScope();

  /// Does nothing without checks, or if an enclosing scope has the buffer.
  bool track(Thread &thread, const BufferRef &buffer);
  /// Makes a buffer that is not tracked read-only.
  void freeze(const BufferRef &buffer);
  llvm::ArrayRef<BufferRef> getTracked() const { return tracked; }

private:
  std::vector<BufferRef> tracked;
  std::vector<BufferRef> frozen;
};

/// Whether an op within `scope`, or one that it calls, may write or free the
/// memory of `memref`, which may also be a pointer or hold some.
bool mayWrite(mlir::Value memref, mlir::Operation *scope);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_RACES_H
