#include "FailureReport.h"

#include "CommandLines.h"
#include "Support/CommandFiles.h"
#include "Support/Signals.h"
#include "Support/Text.h"
#include "ToolFiles.h"
#include "Trace/Message.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <unistd.h>

using namespace mlir;
using namespace cg;

static std::atomic<const FailureReport *> activeReport = nullptr;

FailureReport::FailureReport(const OptRequest &run, StringRef input,
                             const std::optional<std::string> &ownPipeline)
    : toolName(run.tool.name) {
  if (!isRereadable(run.inputName) || !run.config.inputSplitMarker().empty())
    inputToSave = input;
  std::vector<std::string> both = removeArguments(
      run.arguments, {"split-input-file", "verify-diagnostics"});
  if (inputToSave)
    savedInputPath = getPathForSaving(toolName, *inputToSave);

  std::vector<std::string> stop = keepRunFlags(both);
  stop.insert(stop.begin() + 1,
              inputToSave ? savedInputPath : asOperand(run.inputName));
  stopCommand = shellJoin(stop);

  std::vector<std::string> resume =
      removeArguments(both, {"start-before", "start-after", "run-reproducer"});
  if (ownPipeline && !run.pipelineFlags.getText())
    resume.push_back("--pass-pipeline=" + *ownPipeline);
  resumeCommand = shellJoin(resume);

  filePrefix = getSnapshotPrefix(run.inputName);
  quotedFilePrefix = shellQuote(filePrefix);
  activeReport = this;
  handleCrashes(onCrash);
  [[maybe_unused]] static int registered = std::atexit(onExit);
}

FailureReport::~FailureReport() { activeReport = nullptr; }

void FailureReport::print(const StepActivity &activity,
                          const Twine &verb) const {
  raw_ostream &os = llvm::errs();
  const Step &step = *activity.step;
  os << toolName << ": error: step " << step.number << " (" << step.name << ","
     << step.use << ") " << verb;
  if (!activity.function.empty())
    os << " in " << activity.function;
  if (inputToSave && !savePrivately(savedInputPath.c_str(), *inputToSave)) {
    os << "; the input could not be saved as " << savedInputPath << "\n";
    return;
  }
  SmallString<512> file = chooseUnusedName(filePrefix + Twine(step.number));
  StringRef fileEnd = file.substr(filePrefix.size());
  os << resumeHint << "\n  " << stopCommand << " --stop-before=" << step.number
     << " --mlir-print-debuginfo -o " << quotedFilePrefix << fileEnd << " && "
     << resumeCommand << " --start-before=" << step.number << " "
     << quotedFilePrefix << fileEnd << "\n";
}

void FailureReport::print(const StepFailure &failure) const {
  if (failure.step)
    print(failure, describeEnding(failure.kind));
}

void FailureReport::onExit() {
  const FailureReport *report = activeReport;
  if (const StepActivity *activity = getCurrentActivity(); report && activity)
    report->print(*activity, "ended the process");
}

void FailureReport::onCrash(int signal, siginfo_t *, void *) {
  static std::atomic<bool> taken = false;
  static pthread_t speaker;
  static thread_local int firstSignal = 0, entries = 0;
  if (++entries == 1) {
    // Of several threads that crash, one speaks.
    while (taken.exchange(true))
      pause();
    firstSignal = signal;
    speaker = pthread_self();
    // The stack trace comes first, because it is long. It allocates, so with a
    // damaged heap it may crash or block; either leads back here.
    constexpr unsigned traceSeconds = 30;
    std::signal(SIGALRM, [](int) { pthread_kill(speaker, SIGABRT); });
    alarm(traceSeconds);
    llvm::sys::RunSignalHandlers();
  }
  const FailureReport *report = activeReport;
  const StepActivity *activity = getCurrentActivity();
  if (entries <= 2 && report && activity)
    report->print(*activity,
                  Twine("crashed with ") + getSignalName(firstSignal));
  dieFromSignal(firstSignal);
}
