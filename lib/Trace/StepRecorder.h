// What the recorders of passes, of schedules and of LLVM's optimizer share: the
// steps that are running, the IR that has been written, and the clock.

#ifndef CG_TRACE_STEPRECORDER_H
#define CG_TRACE_STEPRECORDER_H

#include "ChangeTracker.h"
#include "PatternWatcher.h"
#include "Recording.h"
#include "llvm/ADT/ScopeExit.h"

namespace cg {

double getWallSeconds();

bool isValidSilently(mlir::Operation *op);

class StepRecorder {
public:
  StepRecorder(OwnRun &run, mlir::Operation *root, const RunOptions &options,
               PatchStore &store, PatternProgress &progress)
      : run(run), options(options),
        writer(store.reader->constants, *store.journal), changes(root),
        patterns(options, progress) {}

  /// Less the time that recording took.
  double getSeconds() const { return getWallSeconds() - overhead; }
  auto pauseClock() {
    return llvm::scope_exit(
        [this, before = overhead, start = getWallSeconds()] {
          overhead = before + getWallSeconds() - start;
        });
  }

  std::string write(mlir::Operation *unit) {
    return writer.constants.writeBytecode(unit);
  }

  /// Whether what starts now can be an inner step.
  bool isFollowing() const {
    return !running.empty() && !isAside && !isGivenUp;
  }

  /// Writes what the running step has done since it last ran another, which
  /// now runs one on `next`.
  void noteOwnWork(mlir::Operation *next);

  /// Counts work that may take quadratic time, such as a look at all of the IR
  /// for each of thousands of functions. Too much of it ends the inner steps.
  void spend(size_t work);

  /// As `TraceWriter::beginInner`, but the numbers include the outermost.
  std::vector<unsigned> beginInner(llvm::StringRef key, llvm::StringRef path,
                                   llvm::function_ref<Step()> describe);

  bool isSkipped(llvm::ArrayRef<unsigned> number) const {
    return options.skipsInner && options.skipsInner(number);
  }

  OwnRun &run;
  const RunOptions &options;
  TraceWriter writer;
  ChangeTracker changes;
  PatternWatcher patterns;
  /// Is told of each inner step that has begun.
  std::function<void(llvm::ArrayRef<unsigned>)> onBegin;

  /// The unit of each step that is running, the outermost first.
  std::vector<mlir::Operation *> running;
  /// The running pass works on IR that is not the trace's.
  bool isAside = false;

  // These are about the step of the pipeline that is running.
  unsigned stepNumber = 0;
  size_t spent = 0;
  bool isGivenUp = false;
  /// Whether its inner steps have written any IR.
  bool isPatched = false;
  /// Whether a schedule has left invalid IR, which the verifier has yet to see.
  bool isBroken = false;

private:
  double overhead = 0;
};

} // namespace cg

#endif // CG_TRACE_STEPRECORDER_H
