// IR and steps that are being judged.

#ifndef CG_SYMPTOMS_TESTCASE_H
#define CG_SYMPTOMS_TESTCASE_H

#include "Finding.h"
#include "Trace/Runner.h"

#include <map>

namespace cg {

/// Symptoms share its run.
class TestCase {
public:
  TestCase(const Runner &runner, llvm::StringRef ir, Pipeline pipeline,
           RunOptions options);

  /// Of a run that happened elsewhere, and cannot be repeated.
  explicit TestCase(Trace recorded);

  /// Runs the steps, unless that has been done.
  const Outcome &getOutcome();

  /// Likewise, with the IR that the steps leave in the outcome.
  const Outcome &getOutcomeWithIR();

  /// Runs the steps one by one, unless that has been done.
  Trace &getTrace();

  /// Likewise, but runs them again if the trace lacks the passes of LLVM.
  Trace &getTraceWithLlvm();

  /// Its innermost steps, which cannot be run again; see `Trace::expand`.
  TestCase expand(size_t begin, size_t end);
  TestCase expand() { return expand(0, pipeline.steps.size()); }

  bool canRun() const { return runner; }

  /// Other steps on other IR, which has to outlive the result, run alike.
  TestCase vary(llvm::StringRef otherIR, Pipeline otherSteps) const;

  /// The same IR under `steps`, which have to be the same in each call.
  TestCase &getBaseline(const Pipeline &steps);

  /// Puts `finding` at the step with this index, or at the one that leaves this
  /// state.
  Finding atStep(size_t step, Finding finding) const;
  Finding atState(size_t state, Finding finding) const;

  /// A finding at the step at which the run failed.
  Finding atFailedStep(llvm::StringRef symptom);

  /// As `atState`, where the steps in `notJudged` just before it may be the
  /// ones at fault.
  Finding sinceLastJudged(size_t state, Finding finding);

  /// Notes that nothing is known of the steps from the one that failed on.
  void leaveRestUnjudged();

  llvm::StringRef ir;
  Pipeline pipeline;
  RunOptions options;
  /// For what `expand` gives: the run that it is a part of.
  const Trace *whole = nullptr;
  /// What a symptom that did not show has to say about that, if anything.
  std::string remark;
  /// Set with `remark` if the symptom could not even be looked for.
  bool isUndecidable = false;
  /// If it did not show: why it may be there all the same, though the steps
  /// were judged; what would judge the others; and what it was looked for on.
  std::string doubt, advice, scope;
  /// The steps whose IR could not be judged, and why.
  std::map<size_t, std::string> notJudged;
  /// The longest that one run took, and the most memory.
  double seconds = 0;
  size_t peakBytes = 0;

private:
  void noteCost(const Outcome &ended);

  const Runner *runner = nullptr;
  std::optional<Outcome> outcome;
  std::optional<Trace> trace;
  std::unique_ptr<TestCase> baseline;
};

} // namespace cg

#endif // CG_SYMPTOMS_TESTCASE_H
