// What is wrong with a compile, as a predicate that reduction, replay and blame
// share.

#ifndef CG_SYMPTOMS_SYMPTOM_H
#define CG_SYMPTOMS_SYMPTOM_H

#include "cg/Pipelines/Runner.h"

namespace cg {

/// IR and steps that are being judged. Symptoms share its run.
class Trial {
public:
  Trial(const Runner &runner, llvm::StringRef ir, const Pipeline &pipeline,
        RunOptions options)
      : ir(ir), pipeline(pipeline), options(std::move(options)),
        runner(runner) {}

  /// Runs the steps, unless that has been done.
  const Outcome &getOutcome();

  /// Likewise, with the IR that the steps leave in the outcome.
  const Outcome &getOutcomeWithIR();

  llvm::StringRef ir;
  const Pipeline &pipeline;
  RunOptions options;
  /// What a symptom that did not show has to say about that, if anything.
  std::string remark;
  /// The longest that one run took, and the most memory.
  double seconds = 0;
  size_t peakBytes = 0;

private:
  const Runner &runner;
  std::optional<Outcome> outcome;
};

/// One showing of a symptom.
struct Finding {
  /// The symptom's name, without its argument.
  std::string symptom;
  /// The step at fault, as its index and its pass; not all symptoms have one.
  std::optional<size_t> step;
  std::string pass;
  std::string function;
  /// One line for people.
  std::string detail;
  /// What has to stay for this to be the same failure, beside symptom and pass.
  std::string signature;
  std::vector<std::string> frames;

  /// A finding at the step at which the trial's run failed.
  static Finding atFailedStep(llvm::StringRef symptom, Trial &trial);

  bool isSameFailure(const Finding &other) const;
  /// The same, without what holds for one build only.
  Finding getPortable() const;
  /// Such as `crash in cse: SIGSEGV in mlir::f`.
  std::string describe() const;
};

class Symptom {
public:
  virtual ~Symptom();
  virtual std::optional<Finding> find(Trial &trial) const = 0;
};

/// Parses `NAME[:ARGUMENT]`. Empty text gives the symptom that shows as the
/// first one of the detectable symptoms that does.
llvm::Expected<std::unique_ptr<Symptom>> parseSymptom(llvm::StringRef text);

/// Whether judging this symptom runs a command that the text names.
bool symptomNamesCommand(llvm::StringRef text);

} // namespace cg

#endif // CG_SYMPTOMS_SYMPTOM_H
