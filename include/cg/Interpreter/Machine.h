// The state of one run that its threads share.

#ifndef CG_INTERPRETER_MACHINE_H
#define CG_INTERPRETER_MACHINE_H

#include "cg/Interpreter/Buffer.h"
#include "cg/Interpreter/Code.h"
#include "cg/Interpreter/Failure.h"
#include "cg/Interpreter/Options.h"

#include <mutex>

namespace cg::interp {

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
};

class Machine {
public:
  Machine(const Options &options, const RunPlan &plan, int64_t subgroupSize);

  /// The taint for undefined values from `origin`; 0 without checks.
  Taint addOrigin(Origin origin);
  /// `saturatedTaint`, for a result of `op`; 0 without checks.
  Taint addSaturation(mlir::Operation *op);
  Origin getOrigin(Taint taint);

  const Options options;
  const RunPlan plan;
  const int64_t subgroupSize;
  MemoryBudget memory;
  std::atomic<int64_t> steps = 0;

  /// Keyed by the function or the `gpu.launch`.
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Function>> functions;
  /// Keyed by the `memref.global`.
  llvm::DenseMap<mlir::Operation *, View> globals;
  /// The order of atomic updates shows in results, so a program that has some
  /// runs its workgroups one after another, and all of them.
  bool hasAtomics = false;
  /// Whether workgroups are running on several host threads.
  bool concurrent = false;

  std::vector<Failure> failedChecks;
  std::vector<Note> warnings;
  int64_t launches = 0;
  int64_t workgroups = 0;
  int64_t workgroupsRun = 0;
  /// Set when the run stopped for want of what a skipped workgroup writes.
  std::atomic<bool> needsSkipped = false;
  /// The last store of an undefined value to the watched granule.
  std::optional<Note> watchedStore;

private:
  std::mutex originsMutex;
  std::vector<Origin> origins;
  /// The first op to have saturated.
  std::atomic<mlir::Operation *> saturatingOp = nullptr;
};

/// The state of one host thread.
struct Worker {
  explicit Worker(Machine &machine) : machine(machine) {}

  /// Adds the steps taken since the last call to the machine's, and returns
  /// the sum.
  int64_t reportSteps();

  Machine &machine;
  int64_t steps = 0;
  int64_t reportedSteps = 0;
  /// When `steps` gets here, it is time to look at the budget.
  int64_t nextCheck = 0;
  /// Says whether the work in hand has become pointless.
  llvm::function_ref<bool()> isCancelled;
  std::optional<Failure> failure;
  /// The granule to watch in order to complete `failure`.
  std::optional<Watch> suspect;
  std::string printed;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_MACHINE_H
