// A run of a pipeline, as a tree of steps with the IR between them. Whether it
// ran in this process, in a fork, in an opt tool or in a compiler's command, or
// a log tells of it, makes no difference from here on.
//
// Steps are indices into the trace's pipeline. State 0 is the input, and state
// `i + 1` is the IR that step `i` leaves.

#ifndef CG_TRACE_TRACE_H
#define CG_TRACE_TRACE_H

#include "cg/Pipelines/Input.h"
#include "cg/Pipelines/Pipeline.h"
#include "cg/Trace/Outcome.h"

namespace cg {
class IRStore;

/// IR that keeps its context alive. It is shared, so edit only a clone.
using SharedIR = std::shared_ptr<mlir::Operation>;

/// Names one version of the IR in an `IRStore`.
using Version = size_t;

/// A diagnostic or an optimization remark.
struct Message {
  /// `Declined` is a remark on an optimization that was missed.
  enum class Kind { Error, Warning, Remark, Declined, Note };
  Kind kind = Kind::Error;
  std::string text;
  OpSite place;
  /// The op in generic form, where a diagnostic came with that.
  std::string printedOp = {};
  /// The arguments `Declined` and `Cause` of a remark: the ops and metrics that
  /// the step forwent, between spaces, and the symptom that made it do so.
  std::string declined = {}, cause = {};
};

/// One step, on all the ops that it ran on.
struct TraceNode {
  Step step;
  /// None if the run did not get that far.
  std::optional<Version> after = {};
  /// A log has no times.
  std::optional<double> seconds = {};
  /// With those of its inner steps. Each note follows its message.
  std::vector<Message> messages = {};
  /// The passes that it ran itself. Between them, and last, stand copies of
  /// `step` for what it did on its own.
  std::vector<TraceNode> inner = {};
  /// The run ended in this step.
  bool hasFailed = false;
  /// False for those copies.
  bool isPass = true;
};

/// States are made on demand, and are cheapest in order.
class Trace {
public:
  /// `root` is the op that the pipeline runs on. `outcome.step` is set from
  /// `nodes`.
  Trace(std::string root, Version input, std::vector<TraceNode> nodes,
        Outcome outcome, std::shared_ptr<IRStore> store);

  const Pipeline &getPipeline() const { return pipeline; }
  const TraceNode &getNode(size_t step) const;

  /// How the run ended.
  const Outcome &getOutcome() const { return outcome; }

  /// How many steps passed, which is also the number of the last state.
  size_t countPassed() const;

  /// False only if the IR is known to be what it was before the step.
  bool hasChanged(size_t step) const;

  /// Whether any step ran passes itself.
  bool hasInnerSteps() const;

  /// The steps at indices [begin, end), each replaced by the innermost steps
  /// that it ran and by its own work.
  Trace expand(size_t begin, size_t end) const;
  Trace expand() const { return expand(0, nodes.size()); }

  /// Null where the IR is absent or cannot be read. Ops that no dialect here
  /// knows are opaque. The last few states are cached. After a step that left
  /// invalid IR, that may be there as one more state.
  SharedIR getIR(size_t state) const;

  /// The IR as text, in the syntax of whoever ran the steps. It may be there
  /// where `getIR` fails. A log has only the form in which it was printed.
  std::optional<std::string> getText(size_t state,
                                     PrintOptions options = {}) const;

  /// The IR as whoever ran the steps reads it back: bytecode or text, with
  /// locations.
  std::optional<std::string> getBytes(size_t state) const;

  /// The context that knows our dialects, whether or not a state can be read in
  /// it.
  mlir::MLIRContext &getContext() const;

  /// Whether the state is all of the program. Otherwise it holds only the ops
  /// that the step before it ran on.
  bool isWhole(size_t state) const;

  /// 0, or 1 if the input is not known.
  size_t getFirstState() const;

  /// Whether the state has the function with this path, or need not have it.
  bool showsFunction(size_t state, llvm::StringRef function) const;

  /// The state that a step found that function in. States of other functions
  /// may lie between.
  size_t findStateBefore(size_t step, llvm::StringRef function) const;

private:
  std::optional<Version> getVersion(size_t state) const;

  Pipeline pipeline;
  Version input;
  std::vector<TraceNode> nodes;
  Outcome outcome;
  std::shared_ptr<IRStore> store;
};

} // namespace cg

#endif // CG_TRACE_TRACE_H
