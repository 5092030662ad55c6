// All that is known of a run once it has ended.

#ifndef CG_REPORT_OBSERVEDRUN_H
#define CG_REPORT_OBSERVEDRUN_H

#include "cg/Trace/Trace.h"
#include "llvm/Support/JSON.h"

namespace cg {

/// What blame found. Steps are indices into the pipeline of `trace.expand()`.
struct BlameSummary {
  /// All that blame prints.
  std::string text;
  std::optional<size_t> step, originStep;
  OpSite place;
  std::vector<size_t> notJudged;
};

struct ObservedRun {
  const Trace &trace;
  /// The name of the input, the log or the command.
  std::string inputName;
  /// Set under --blame.
  std::optional<BlameSummary> blame;
  /// A shell command that saves the IR before a step, and runs the steps from
  /// there.
  std::function<std::string(const Step &)> getResumeCommand;
  /// What --json writes. A viewer may add keys of its own.
  llvm::json::Object &json;
};

} // namespace cg

#endif // CG_REPORT_OBSERVEDRUN_H
