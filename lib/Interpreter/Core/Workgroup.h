// Launches, and the threads of a workgroup as they meet at collective ops.

#ifndef CG_INTERPRETER_CORE_WORKGROUP_H
#define CG_INTERPRETER_CORE_WORKGROUP_H

#include "Thread.h"

#include <array>
#include <functional>

namespace cg::interp {

using Dim3 = std::array<int64_t, 3>;

/// The coordinates of the `linear`th point of `extent`, x varying fastest.
inline Dim3 getCoordinates(int64_t linear, const Dim3 &extent) {
  return {linear % extent[0], linear / extent[0] % extent[1],
          linear / extent[0] / extent[1]};
}

/// The threads of a subgroup or workgroup in order; null for absent ones.
using Lanes = llvm::ArrayRef<Thread *>;

/// An op that threads execute together.
struct Collective {
  enum class Scope {
    /// All threads of the workgroup must arrive.
    Workgroup,
    /// Four full subgroups in a row, and all their lanes must arrive.
    Warpgroup,
    /// The subgroup must have its full size, and all its lanes must arrive.
    FullSubgroup,
    /// All lanes that the subgroup has must arrive.
    Subgroup,
    /// The lanes that arrive take part.
    ActiveLanes,
  };

  Scope scope;
  /// Runs once, when they have arrived.
  std::function<bool(Lanes)> action;
};

struct Launch {
  /// Null for forked threads.
  const Function *kernel;
  /// The kernel's arguments in the host's frame, and whether it may write each.
  llvm::ArrayRef<Place> arguments;
  llvm::ArrayRef<bool> written;
  Dim3 gridSize;
  Dim3 workgroupSize;
  int64_t dynamicSharedBytes;
  /// In workgroups.
  Dim3 clusterSize = {1, 1, 1};
  /// Whether a graph has to decide the races on its shared memory.
  bool hasMbarriers = false;
  /// Whether it may come by pointers that are none of its arguments.
  bool findsPointers = false;
};

/// Runs the workgroups of `launch`, or a sample of them, on all cores.
bool runLaunch(Thread &host, const Launch &launch);

/// The numbers of `count` workgroups of a grid that has more, in ascending
/// order: the first and last, other corners, edges, then seeded ones.
std::vector<int64_t> sampleWorkgroups(const Dim3 &gridSize, int64_t count,
                                      uint64_t seed);

/// Threads that run together: the workgroups of one launch, one after another,
/// or those that a loop mapped to threads forks.
class Workgroup {
public:
  Workgroup(Worker &worker, const Launch &launch, Thread &parent);

  /// Runs workgroup `number` of the grid, as `group` to the race detector.
  bool run(int64_t number, int64_t group);

  /// Runs `size` threads from `start` to their end, each with a copy of the
  /// frame of `parent`, which waits for them.
  static bool fork(Thread &parent, const Dim3 &size, const Instruction *start);

  /// Makes `thread` wait at `collective`. Returns what it runs next, if
  /// anything.
  const Instruction *arrive(Thread &thread, const Collective &collective);

  int64_t getThreadCount() const { return threads.size(); }
  bool isForked() const { return !launch.kernel; }

  const Launch &launch;
  Thread &parent;
  Dim3 id = {};

private:
  bool start(Thread &thread, int64_t group);
  bool schedule();
  bool runWarpgroup(llvm::MutableArrayRef<Thread> warpgroup);
  bool runSubgroup(llvm::MutableArrayRef<Thread> subgroup);
  bool meet(Thread &leader, llvm::MutableArrayRef<Thread> candidates);

  std::vector<Thread> threads;
  bool hasFrames = false;
  /// Whether the threads run from the last to the first.
  bool isReversed;
  SyncGraph graph;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_WORKGROUP_H
