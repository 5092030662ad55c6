// Flags of an opt tool that show a whole run, such as --metrics and --report.

#ifndef CG_DRIVER_RUNVIEWER_H
#define CG_DRIVER_RUNVIEWER_H

#include "cg/Trace/History.h"
#include "llvm/Support/JSON.h"

namespace cg {

/// What blame found. Steps are indices into the history's pipeline.
struct BlameSummary {
  /// All that blame prints.
  std::string text;
  std::optional<size_t> step, originStep;
  OpSite place;
  std::vector<size_t> notJudged;
};

/// A run that has ended, well or not.
struct ObservedRun {
  History &history;
  /// The name of the input or of the log.
  std::string inputName;
  /// Set under --blame.
  std::optional<BlameSummary> blame;
  /// A shell command that saves the IR before the step with this index, and
  /// runs the steps from there.
  std::function<std::string(size_t step)> getResumeCommand;
  /// What --json writes. A viewer may add keys of its own.
  llvm::json::Object &json;
};

/// It owns its flags, as `llvm::cl::opt` members in `getFlagCategory()`.
/// Several viewers may be requested together, and with --blame. The IR is
/// then written only where -o names a file.
class RunViewer {
public:
  virtual ~RunViewer() = default;

  virtual bool isRequested() const = 0;

  /// `os` is standard output.
  virtual llvm::Error view(const ObservedRun &run, llvm::raw_ostream &os) = 0;
};

} // namespace cg

#endif // CG_DRIVER_RUNVIEWER_H
