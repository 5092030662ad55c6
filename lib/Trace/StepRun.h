// Running steps in this process, and knowing which one went wrong.

#ifndef CG_TRACE_STEPRUN_H
#define CG_TRACE_STEPRUN_H

#include "cg/Pipelines/Pipeline.h"
#include "cg/Trace/Outcome.h"

namespace cg {

/// A step at work on one op.
struct StepActivity {
  const Step *step = nullptr;
  /// Where in the IR, as in `@main` or `@kernels::@matmul`; may be empty.
  std::string function;
};

struct StepFailure : StepActivity {
  /// `Error`, `InvalidIR`, or a `Crash` that the pass manager's crash recovery
  /// caught.
  Outcome::Kind kind = Outcome::Kind::Error;
  /// Each op directly in the root that a step failed on, by step and then by
  /// position. For a step on the whole root: those that hold an error's
  /// location.
  std::vector<std::pair<const Step *, mlir::Operation *>> symbols = {};
};

/// Runs `manager`, which holds the passes of `pipeline` and has not run yet.
/// Returns nothing on success. If several steps fail, on different threads, the
/// earliest is returned, on the first op; if the manager fails before any pass
/// runs, the failure has no step. `onStart` is called each time a step starts
/// on an op.
///
/// Run times that `gpu-module-to-binary` writes into the IR are set to zero, so
/// that the result depends on the input alone.
std::optional<StepFailure>
runSteps(const Pipeline &pipeline, mlir::PassManager &manager,
         mlir::Operation *root,
         llvm::function_ref<void(const StepActivity &)> onStart = nullptr);

/// What the calling thread is working on inside `runSteps`, or null. Safe to
/// call from a signal handler; threads that run passes get a stack for those.
const StepActivity *getCurrentActivity();

} // namespace cg

#endif // CG_TRACE_STEPRUN_H
