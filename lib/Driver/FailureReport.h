// What cg-opt says when a step fails or crashes.

#ifndef CG_DRIVER_FAILUREREPORT_H
#define CG_DRIVER_FAILUREREPORT_H

#include "OptRequest.h"
#include "Trace/StepRun.h"

#include <csignal>

namespace cg {

/// Names the step, and gives the command that resumes just before it. While an
/// object lives, it also does so if the process crashes; so all text is put
/// together beforehand.
class FailureReport {
public:
  /// `input` is the piece at hand, and `ownPipeline` its pipeline if it is run
  /// as a reproducer.
  FailureReport(const OptRequest &request, llvm::StringRef input,
                const std::optional<std::string> &ownPipeline);
  ~FailureReport();

  void print(const StepFailure &failure) const;

private:
  /// LLVM's fatal errors may call `exit`.
  static void onExit();
  static void onCrash(int signal, siginfo_t *, void *);
  void print(const StepActivity &activity, const llvm::Twine &verb) const;

  llvm::StringRef toolName;
  /// The commands, less the step's number and the file between them.
  std::string stopCommand, resumeCommand, filePrefix, quotedFilePrefix;
  std::optional<llvm::StringRef> inputToSave;
  std::string savedInputPath;
};

} // namespace cg

#endif // CG_DRIVER_FAILUREREPORT_H
