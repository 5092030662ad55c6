// Follows the patterns that an observed run tries, through MLIR's actions.

#ifndef CG_TRACE_PATTERNWATCHER_H
#define CG_TRACE_PATTERNWATCHER_H

#include "OwnRun.h"
#include "mlir/IR/Action.h"

namespace cg {

/// What the step at hand was last seen doing; it outlives a crash.
struct PatternProgress {
  FixedText<512> pattern, op, location;
  bool isWithinRewrite = false;
  std::atomic<int64_t> opOnStack = -1;
};

/// An action handler that does what `RunOptions` says about rewrites.
class PatternWatcher {
public:
  PatternWatcher(const RunOptions &options, PatternProgress &progress)
      : options(options), progress(progress) {}

  void operator()(llvm::function_ref<void()> transform,
                  const mlir::tracing::Action &action);

  /// `number` is empty for a step of the pipeline.
  void startStep(llvm::ArrayRef<unsigned> number = {});

  /// What is tried after the first error is not its cause.
  void noteError() { hasFailed = true; }

  std::function<void(const Rewrite &)> onListed;
  /// Ends the run.
  std::function<void()> onInvalid;

private:
  void tryPattern(llvm::function_ref<void()> transform,
                  const mlir::tracing::Action &action);
  bool isNearWatchedOp(mlir::Operation *op);
  bool isWatchedOpInvalid(mlir::Operation *scope) const;

  const RunOptions &options;
  PatternProgress &progress;
  bool isInConversion = false, isInPattern = false, hasFailed = false;
  bool hasMissed = false, isWatching = true;
  size_t greedyCount = 0;
  llvm::DenseMap<mlir::Location, bool> isWatchedLocation;
};

} // namespace cg

#endif // CG_TRACE_PATTERNWATCHER_H
