// A run of steps, seen step by step: whether we ran it, another tool did, or a
// log tells of it.
//
// Steps are indices into the pipeline. State 0 is the input, and state `i + 1`
// is the IR that step `i` leaves.

#ifndef CG_TRACE_HISTORY_H
#define CG_TRACE_HISTORY_H

#include "cg/Pipelines/Input.h"
#include "cg/Pipelines/Pipeline.h"
#include "cg/Trace/Message.h"
#include "cg/Trace/Outcome.h"

#include <deque>

namespace cg {
class IRReader;

/// IR that keeps its context alive. It is shared, so edit only a clone.
using SharedIR = std::shared_ptr<mlir::Operation>;

/// Why a log ends before its run did.
enum class LogBreak { CutOff, Crash };

struct StepRecord {
  /// A log has no times, and another tool's include its start-up.
  std::optional<double> seconds;
  /// False only if the IR is known to be what it was before the step.
  bool hasChanged = true;
  /// Each note follows the message that it belongs to.
  std::vector<Message> messages;
};

/// States and records may be made on demand, and are cheapest in order.
class History {
public:
  History(Pipeline pipeline, std::shared_ptr<IRReader> reader);
  virtual ~History();

  const Pipeline &getPipeline() const { return pipeline; }

  /// How the run ended.
  const Outcome &getOutcome() const { return outcome; }

  /// How many steps passed, which is also the number of the last state.
  size_t countPassed() const;

  /// For each step that passed, and for the one that failed.
  virtual const StepRecord &getRecord(size_t step) = 0;

  /// Null where the IR is absent or cannot be read. Ops that no dialect here
  /// knows are opaque. The last few states are cached. After a step that left
  /// invalid IR, that may be there as one more state.
  SharedIR getIR(size_t state);

  /// The context that knows our dialects, whether or not a state can be read in
  /// it.
  mlir::MLIRContext &getContext();

  /// The IR as text, in the syntax of whoever ran the steps. It may be there
  /// where `getIR` fails. A log has only the form in which it was printed.
  std::optional<std::string> getText(size_t state, PrintOptions options = {}) {
    return print(state, options);
  }
  /// The IR as whoever ran the steps reads it back: bytecode or text, with
  /// locations.
  virtual std::optional<std::string> getBytes(size_t state) = 0;

  /// Under `RunOptions::listRewrites`: the patterns that were tried,
  /// in order, whether or not they matched.
  llvm::ArrayRef<Rewrite> getRewrites() const { return rewrites; }

  /// Whether this is a log. Its states hold only the ops that a step ran on,
  /// and their locations need not be those of the source.
  virtual bool isRecorded() const { return false; }

  /// 0, or 1 for a log that begins after its first step.
  size_t getFirstState() { return isRecorded() && !getBytes(0); }

  /// Set if steps that are not known would have followed.
  virtual std::optional<LogBreak> getBreak() const { return std::nullopt; }

  /// Whether the state has the function with this path, or need not have it.
  bool showsFunction(size_t state, llvm::StringRef function);

  /// The state that a step found that function in. In a log, other functions'
  /// dumps may lie between.
  size_t findStateBefore(size_t step, llvm::StringRef function);

protected:
  virtual std::optional<std::string> print(size_t state, PrintOptions options);
  /// An earlier state that is known to be the same, or else `state`.
  virtual size_t getFirstEqualState(size_t state) const { return state; }

  Pipeline pipeline;
  Outcome outcome;
  std::vector<Rewrite> rewrites;
  std::shared_ptr<IRReader> reader;

private:
  std::deque<std::pair<size_t, SharedIR>> cache;
};

} // namespace cg

#endif // CG_TRACE_HISTORY_H
