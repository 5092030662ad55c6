// One showing of a symptom.

#ifndef CG_SYMPTOMS_FINDING_H
#define CG_SYMPTOMS_FINDING_H

#include "cg/Trace/OpSite.h"

namespace cg {

/// The earlier step behind a finding.
struct Cause {
  size_t step = 0;
  /// What it did, as in `created the 'memref.alloc'`.
  std::string deed;
  /// The op of the input that this goes back to, if that is known.
  OpSite source = {};
  std::optional<size_t> innerStep = {};
};

/// Steps are indices into the pipeline, and inner steps into that of the
/// expanded trace.
struct Finding {
  /// The symptom's name, without its argument.
  std::string symptom = {};
  /// The step at fault and its pass; not all symptoms have one.
  std::optional<size_t> step = {};
  std::string pass = {};
  /// Set if any step ran others. Unless it is sure, it is the last candidate.
  std::optional<size_t> innerStep = {};
  bool isInnerStepSure = false;
  /// No step is at fault, since the symptom shows before the first.
  bool isInInput = false;
  /// The step is at fault for what it left undone.
  bool isOmission = false;
  /// It cannot be judged from the IR just before the step.
  bool needsWholeRun = false;
  OpSite place = {};
  /// One line for people, and further ones.
  std::string detail = {};
  std::vector<std::string> notes = {};
  std::optional<Cause> origin = {};
  /// What has to stay for this to be the same failure, beside symptom and pass.
  std::string signature = {};
  std::vector<std::string> frames = {};

  /// Set if the evidence does not settle on `step`: why not, and what would.
  std::string doubt = {};
  /// The steps that may then be at fault.
  std::vector<size_t> candidates = {};

  /// The set of data that showed it, if the data was ours to choose; and the
  /// values of `--input` that give that data, unless they are too long.
  std::string dataSet = {};
  std::vector<std::string> inputs = {};

  bool isSameFailure(const Finding &other) const;
  /// The same, without what holds for one build only.
  Finding getPortable() const;
  /// Such as `crash in cse: SIGSEGV in mlir::f`.
  std::string describe() const;
};

} // namespace cg

#endif // CG_SYMPTOMS_FINDING_H
