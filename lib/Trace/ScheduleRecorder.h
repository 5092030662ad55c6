// Makes each op that a transform schedule applies an inner step.

#ifndef CG_TRACE_SCHEDULERECORDER_H
#define CG_TRACE_SCHEDULERECORDER_H

#include "Handles.h"
#include "InterfaceHook.h"
#include "StepRecorder.h"

namespace cg {

class ScheduleRecorder {
public:
  explicit ScheduleRecorder(StepRecorder &steps);

  /// Follows the ops that are registered by now.
  void attach();

  /// For each op that has been applied and whose results are still needed, by
  /// the number of its step: what those stand for.
  llvm::json::Object listHandles() const;

private:
  using Result = mlir::DiagnosedSilenceableFailure;
  using Apply = llvm::function_ref<Result()>;
  using Results = mlir::transform::TransformResults;
  using State = mlir::transform::TransformState;

  /// An op that is being applied, and those that it has applied in turn.
  struct Frame {
    mlir::Operation *op;
    const State *state;
    /// The size of `StepRecorder::running` while it is the innermost step.
    size_t depth;
    /// The latest of those, and where that is in the trace.
    mlir::Operation *latest = nullptr;
    std::vector<size_t> latestPosition = {};
    bool hasLatestFailed = false;
    llvm::DenseMap<mlir::Operation *, std::string> numbers{0};
  };

  Result apply(Apply original, mlir::Operation *op, Results &results,
               State &state);
  Result applyEntry(Apply original, mlir::Operation *op, State &state);
  Result applyStep(Apply original, mlir::Operation *op, Results &results,
                   State &state);
  Result applyInFrame(Apply original, mlir::Operation *op, State &state);
  Result bypass(mlir::Operation *op, llvm::StringRef number, Results &results,
                State &state);
  std::vector<unsigned> begin(mlir::Operation *op);
  void end(mlir::Operation *op, double seconds, bool hasFailed);
  void blameError(mlir::Location location, bool isDefinite);

  StepRecorder &steps;
  InterfaceHook<mlir::transform::TransformOpInterface::Concept, Result,
                mlir::Operation *, mlir::transform::TransformRewriter &,
                Results &, State &>
      hook;
  size_t registeredOps = 0;
  double overheadAtLap = 0;
  /// From `RunOptions::handles`.
  llvm::json::Object givenHandles;

  std::vector<Frame> frames;
  bool isMatching = false;
  llvm::DenseSet<mlir::Operation *> applied;
  std::optional<mlir::Location> lastError;
  /// The op since which the IR has been invalid; empty while it is valid.
  std::vector<size_t> breaker;
};

} // namespace cg

#endif // CG_TRACE_SCHEDULERECORDER_H
