#include "OtherRun.h"

#include "Foreign/IREE/Compile/Compile.h"
#include "Support/Command.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

bool cg::steersCommand(const OptRequest &request) {
  SliceRequest cut = request.pipelineFlags.getSliceRequest();
  return !request.command.empty() && (cut.hasStart() || !cut.skip.empty());
}

static Error checkSteering(const OptRequest &request, bool looks) {
  SliceRequest cut = request.pipelineFlags.getSliceRequest();
  if (!iree::isCompileCommand(request.command))
    return createStringError(
        "only iree-compile can be resumed, or run without a step; for an opt "
        "tool, use --tool");
  if (looks || request.listSteps || cut.hasStop() || request.outputName != "-")
    return createStringError(
        "with a start or --skip the command runs to its end, and writes its "
        "own "
        "outputs; give no stop, -o, --blame, --metrics or --report");
  if (cut.hasStart() == (request.inputName == "-"))
    return createStringError("a command is resumed with both a start and the "
                             "file that a stop wrote");
  return Error::success();
}

Error cg::checkOtherRun(const OptRequest &request) {
  StringRef source = request.log ? "--from-log" : "a command after --";
  SliceRequest cut = request.pipelineFlags.getSliceRequest();
  bool looks = request.blame || !request.viewers.empty() ||
               request.baselineCommand.has_value();
  bool hasOwnRun = (request.inputName != "-" && !steersCommand(request)) ||
                   request.pipelineFlags.getText() || request.action ||
                   !request.flags.tool.empty() ||
                   !request.flags.baseline.empty();
  if (request.log && !request.command.empty())
    return createStringError(
        "--from-log and a command after -- exclude each other");
  if (cut.namesInnerStep())
    return createStringError("with " + source +
                             ", each pass is a step, and none has inner steps");
  if (steersCommand(request) && !hasOwnRun)
    return checkSteering(request, looks);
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
  if ((request.log && request.blame == "hang") ||
      getSymptomTraits(request.blame.value_or("")).isTimed)
    return createStringError("the symptom '" + *request.blame +
                             "' needs a run of the whole program, which a log "
                             "does not hold");
  return Error::success();
}

static Expected<Log> readCommand(const Words &command, const Limits &limits,
                                 const std::shared_ptr<IRReader> &reader,
                                 const ContextFactory &makeContext) {
  return iree::isCompileCommand(command)
             ? iree::traceCompile(command, getDataFlags().function, limits,
                                  reader)
             : traceCommand(command, limits, reader, makeContext);
}

Expected<OtherRuns> cg::readOtherRuns(const OptRequest &request,
                                      const ContextFactory &makeContext,
                                      const Limits &limits) {
  auto reader = std::make_shared<IRReader>(makeContext, request.tool.importer);
  if (request.log) {
    Expected<DumpLog> dumps =
        DumpLog::read(*request.log, *request.log, /*isComplete=*/false);
    if (!dumps)
      return dumps.takeError();
    return OtherRuns{traceLog(std::move(*dumps), reader, makeContext), {}};
  }
  Expected<Log> own = readCommand(request.command, limits, reader, makeContext);
  if (!own)
    return own.takeError();
  OtherRuns runs{std::move(*own), {}};
  if (!request.baselineCommand)
    return runs;
  Expected<Words> words = parseCommand(*request.baselineCommand, "baseline");
  if (Error error = words ? readCommand(*words, limits, reader, makeContext)
                                .moveInto(runs.baseline)
                          : words.takeError())
    return createStringError("in --baseline-command: " +
                             toString(std::move(error)));
  return runs;
}

Expected<int> cg::steerCommand(const OptRequest &request, const Log &log,
                               const Slice &slice) {
  SliceRequest cut = request.pipelineFlags.getSliceRequest();
  bool startsAfter = cut.startAfter.has_value();
  Expected<int> status =
      log.steer(slice, startsAfter, cut.hasStart() ? request.inputName : "");
  if (status)
    return status;
  ArrayRef<Step> steps = log.trace.getPipeline().steps;
  return createStringError(
      (cut.hasStart() ? "cannot resume " +
                            std::string(startsAfter ? "after " : "before ") +
                            steps[slice.begin - startsAfter].describe()
                      : "cannot leave out " + llvm::join(cut.skip, ", ")) +
      ": " + toString(status.takeError()));
}
