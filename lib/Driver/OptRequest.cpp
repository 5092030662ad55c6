#include "OptRequest.h"

#include "CommandLines.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;

static Error exclude(const Twine &first, const Twine &second) {
  return createStringError(first + " and " + second + " exclude each other");
}

static bool isGiven(const OptRequest &request, StringRef flag) {
  return !keepArguments(request.arguments, flag).empty();
}

/// A run that passed over these flags would seem to have checked something.
static Error checkWithoutBlame(const OptRequest &request) {
  if (!request.snapshotFile.empty() &&
      !request.pipelineFlags.getSliceRequest().hasStop())
    return createStringError("--snapshot needs --stop-before or --stop-after");
  if (!request.snapshotFile.empty() &&
      !request.config.inputSplitMarker().empty())
    return exclude("--snapshot", "--split-input-file");
  if (isGiven(request, "device"))
    return createStringError("--device needs --blame; to run a program on a "
                             "device, give its bundle to cg-run");
  for (StringRef name : {"output", "expected-output"})
    if (isGiven(request, name) &&
        !(request.action && request.action->takesData()))
      return createStringError("--" + name + " needs --interpret" +
                               (name == "output" ? "; the IR goes to -o" : ""));
  return Error::success();
}

static Error checkOtherRun(const OptRequest &request) {
  StringRef source = request.log ? "--from-log" : "a command after --";
  SliceRequest cut = request.pipelineFlags.getSliceRequest();
  bool looks = request.blame || !request.viewers.empty();
  bool hasOwnRun = request.inputName != "-" ||
                   request.pipelineFlags.getText() || request.action ||
                   !request.flags.tool.empty() ||
                   !request.flags.baseline.empty();
  if (request.log && !request.command.empty())
    return exclude("--from-log", "a command after --");
  if (looks && (hasOwnRun || !cut.isWhole()))
    return createStringError(source + " shows the whole run as it was; give no "
                                      "input, pipeline, tool or step");
  if (!looks && (hasOwnRun || !request.snapshotFile.empty() || cut.hasStart() ||
                 !cut.skip.empty() || (!request.listSteps && !cut.hasStop())))
    return createStringError(
        source +
        " goes with --blame, --metrics, --report, --list-steps, --stop-before "
        "or --stop-after, and with no input or pipeline; write a step's IR to "
        "a file to run it");
  if (cut.namesInnerStep())
    return createStringError("with " + source +
                             ", each pass is a step, and "
                             "none has inner steps");
  if ((request.log && request.blame == "hang") ||
      getSymptomTraits(request.blame.value_or("")).executes)
    return createStringError(
        "the symptom '" + *request.blame +
        "' needs a run of the whole program, which a log does not hold");
  return Error::success();
}

Error OptRequest::check() const {
  if (Error error = blame ? Error::success() : checkWithoutBlame(*this))
    return error;
  if (Error error = flags.check())
    return error;
  if (isolates == false && flags.getTimeout())
    return exclude("--isolate=false", "--timeout");
  if (!needsTrace())
    return Error::success();
  if (!config.inputSplitMarker().empty() || config.shouldVerifyDiagnostics())
    return createStringError(
        "--split-input-file and --verify-diagnostics go only with a plain run");
  if (blame && (action || listSteps))
    return exclude("--blame", action ? action->getFlag() : "--list-steps");
  if (!flags.tool.empty() && config.shouldEmitBytecode())
    return exclude("--tool", "--emit-bytecode");
  if (isOfOtherRun())
    return checkOtherRun(*this);
  if (pipelineFlags.getSliceRequest().namesInnerStep() &&
      (blame || !viewers.empty() || flags.baseline.getNumOccurrences()))
    return createStringError(
        "--blame, --baseline-pipeline, --metrics and --report look at inner "
        "steps by themselves, and are cut only at whole steps");
  return Error::success();
}
