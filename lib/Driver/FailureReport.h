// What cg-opt says when a step fails or crashes.

#ifndef CG_DRIVER_FAILUREREPORT_H
#define CG_DRIVER_FAILUREREPORT_H

#include "Trace/StepRun.h"
#include "cg/Driver/Tool.h"

#include <csignal>

namespace cg {

/// The run in which a step may fail.
struct FailingRun {
  /// The whole command line, and the input's name in it.
  llvm::ArrayRef<std::string> arguments;
  llvm::StringRef inputName;
  /// The IR, where it cannot be read a second time under that name.
  std::optional<llvm::StringRef> fleetingInput;
  /// The pipeline, where the input holds it.
  std::optional<std::string> reproducerPipeline;
};

/// Names the step, and gives the command that resumes just before it. While an
/// object lives, it also does so if the process crashes; so all text is put
/// together beforehand.
class FailureReport {
public:
  FailureReport(const Tool &tool, const FailingRun &run);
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
