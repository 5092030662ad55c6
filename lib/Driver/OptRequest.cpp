#include "OptRequest.h"

#include "CommandLines.h"
#include "OtherRun.h"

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

Error OptRequest::check() const {
  if (Error error = blame ? Error::success() : checkWithoutBlame(*this))
    return error;
  if (Error error = flags.check())
    return error;
  if (isolates == false && flags.getTimeout())
    return exclude("--isolate=false", "--timeout");
  if (baselineCommand && command.empty())
    return createStringError("--baseline-command needs a command after --");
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
