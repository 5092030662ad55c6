// The state of one run that its threads share.

#ifndef CG_INTERPRETER_CORE_MACHINE_H
#define CG_INTERPRETER_CORE_MACHINE_H

#include "Addresses.h"
#include "Buffer.h"
#include "Code.h"
#include "Hardware.h"
#include "Synchronization.h"
#include "cg/Interpreter/Failure.h"
#include "cg/Interpreter/Options.h"
#include "cg/Interpreter/Shadowing.h"
#include "llvm/ADT/SetVector.h"

#include <mutex>

namespace cg::interp {

struct AsyncUnits;

/// A granule of the buffers that one op allocates.
struct Watch {
  mlir::Location origin;
  int64_t granule;

  bool operator==(const Watch &) const = default;
};

/// What made a value undefined.
struct Origin {
  /// `Uninitialized` or `Poison`.
  FailureKind kind;
  Note note;
};

/// Runs are repeatable, so what one run cannot tell, the next is set up to.
struct RunPlan {
  /// The granule whose accesses to log. Workgroups then run in order.
  std::optional<Watch> watch;
  /// Launches before this one run whole, even when sampling.
  int64_t firstSampledLaunch = 0;
  /// The origins of the buffers whose races the `SyncGraph` decides.
  std::vector<mlir::Location> ordered;
  /// Whether groups and threads run from the last to the first.
  bool isReversed = false;
};

class Machine {
public:
  Machine(const Options &options, const RunPlan &plan,
          const Hardware &hardware);

  /// The taint for undefined values from `origin`; 0 without checks.
  Taint addOrigin(Origin origin);
  /// `saturatedTaint`, for a result of `op`; 0 without checks.
  Taint addSaturation(mlir::Operation *op);
  Origin getOrigin(Taint taint);

  const Options options;
  const RunPlan plan;
  const int64_t subgroupSize;
  const bool flushesMatrixSubnormals;
  MemoryBudget memory;
  /// Null unless the plan has ordered buffers.
  const std::unique_ptr<SyncGraph> graph;

  /// Keyed by the function or the `gpu.launch`.
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Function>> functions;
  /// Keyed by the `memref.global` or the `llvm.mlir.global`.
  llvm::DenseMap<mlir::Operation *, View> globals;
  /// The host's, which a kernel only reads.
  AddressTable addresses;
  /// The order of atomic updates shows in results, so a program that has some
  /// outside workgroup memory runs its workgroups one after another, and all of
  /// them.
  bool hasAtomics = false;
  /// Whether an atomic acquires, whether there are mbarriers, and whether the
  /// lanes of a subgroup are ordered without a barrier. Only the graph knows of
  /// these.
  bool hasAcquires = false;
  bool hasMbarriers = false;
  bool hasSubgroupJoins = false;
  /// For the sums of a `wgmma` that is not yet waited for. Its groups take
  /// these in turn.
  std::array<Taint, 4> unfinishedSums = {};
  /// How many host threads are running workgroups.
  unsigned jobs = 1;

  /// Whether a shadow run has read a float that integer ops made of another.
  std::atomic<bool> computesOnBits = false;
  /// In a shadow run, the values that `cg.check` ops were given.
  Shadows checked;

  std::vector<Failure> failedChecks;
  std::vector<Note> warnings;
  int64_t launches = 0;
  int64_t workgroups = 0;
  int64_t workgroupsRun = 0;
  /// The last store of an undefined value to the watched granule.
  std::optional<Note> watchedStore;

private:
  std::mutex originsMutex;
  std::vector<Origin> origins;
  /// The first op to have saturated.
  std::atomic<mlir::Operation *> saturatingOp = nullptr;
};

/// What some code has left behind, beside its effect on memory.
struct WorkerOutcome {
  std::optional<Failure> failure;
  /// The granule to watch in order to complete `failure`.
  std::optional<Watch> suspect;
  /// Set if it stopped for want of what a skipped workgroup writes.
  bool needsSkipped = false;
  std::string printed;
  /// A shadow run prints floats here, and `?` in their place.
  Shadows printedFloats;
  /// The ops with which threads raced to write one and the same value.
  llvm::SmallSetVector<mlir::Operation *, 2> repeatedWrites;
};

/// The state of one host thread.
struct Worker {
  explicit Worker(Machine &machine, unsigned number = 0)
      : machine(machine), number(number), graph(machine.graph.get()),
        stepLimit(machine.options.maxSteps) {}

  int64_t getStepsLeft() const { return stepLimit - steps; }

  Machine &machine;
  /// Among those that run a launch.
  const unsigned number;
  /// The machine's; or, in a kernel with mbarriers, that of the workgroup.
  SyncGraph *graph;
  int64_t steps = 0;
  int64_t stepLimit;
  /// When `steps` gets here, it is time to look at the budget.
  int64_t nextCheck = 0;
  /// Says whether the work in hand has become pointless.
  llvm::function_ref<bool()> isCancelled;
  WorkerOutcome outcome;
  /// How many iterations of parallel loops have been checked as groups.
  int64_t loopGroups = 0;
  /// The shared memory of the workgroup that it is running.
  llvm::DenseMap<const void *, View> sharedBuffers;
  /// The addresses that only that workgroup has taken.
  AddressTable addresses, sharedAddresses;
  /// What it has asked of its copy engine and tensor cores; null for nothing.
  std::shared_ptr<AsyncUnits> asyncUnits;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_MACHINE_H
