// Finds data races by happens-before.
//
// Nothing orders two workgroups of a launch, and only a barrier orders two
// threads of a workgroup. So an access needs no vector clock, only its group,
// its thread and its epoch: the number of barriers that came before it. A
// summary of all accesses to a granule then fits in one word. The word has no
// room for the ops involved; a second run that watches the granule finds them.

#ifndef CG_INTERPRETER_RACES_H
#define CG_INTERPRETER_RACES_H

#include "cg/Interpreter/Buffer.h"
#include "cg/Interpreter/Failure.h"
#include "mlir/IR/Value.h"

#include <map>

namespace cg::interp {

class Thread;

enum class AccessKind {
  Read,
  Atomic,
  Write,
  /// The write of an asynchronous copy: from its start to its wait, it
  /// conflicts with every access.
  CopyStart,
  CopyEnd,
};

struct Accessor {
  static constexpr int64_t maxGroups = int64_t{1} << 24;
  static constexpr int64_t maxThreads = 1024;
  static constexpr int64_t maxEpochs = int64_t{1} << 23;

  uint32_t group = 0;
  uint32_t thread = 0;
  uint32_t epoch = 0;
};

/// The accesses to one buffer during one launch or parallel loop.
class RaceShadow {
public:
  /// Gives `buffer` a shadow, or fails `thread` if the budget lacks it.
  static bool attach(Thread &thread, Buffer &buffer);

  /// Notes an access to the granules in [begin, end) through `view`. Fails
  /// `thread` on a race.
  bool record(Thread &thread, const View &view, int64_t begin, int64_t end,
              AccessKind kind);
  bool isWritten(int64_t granule) const;

private:
  struct Access {
    AccessKind kind;
    Accessor accessor;
    Note note;
  };

  void logWatched(Thread &thread, AccessKind kind);
  bool report(Thread &thread, const View &view, int64_t granule,
              AccessKind kind) const;

  ZeroedArray<uint64_t> cells;
  /// Whether several host threads may update the cells at once.
  bool concurrent = false;
  int64_t watched = -1;
  /// The last access of each kind by each thread to the watched granule.
  std::map<std::tuple<uint32_t, uint32_t, AccessKind>, Access> log;
  Reservation reservation;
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
/// memory of `memref`.
bool mayWrite(mlir::Value memref, mlir::Operation *scope);

} // namespace cg::interp

#endif // CG_INTERPRETER_RACES_H
