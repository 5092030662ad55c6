#include "cg/Driver/OptMain.h"

#include "CommandLines.h"
#include "DistinctFiles.h"
#include "ObservedMain.h"
#include "Pipelines/GuardedParse.h"
#include "StockFeatures.h"
#include "Support/CommandFiles.h"
#include "Support/WriteFailure.h"
#include "Trace/RecordedRun.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::MemoryBuffer;
namespace cl = llvm::cl;

FinalAction::~FinalAction() = default;

namespace {
/// Runs each piece of the input, of which only --split-input-file makes
/// several, in a context of its own.
class PieceRunner {
public:
  PieceRunner(const OptRequest &request, llvm::MemoryBufferRef whole)
      : request(request), whole(whole) {
    addWhole(wholeSources);
    if (request.config.shouldVerifyDiagnostics())
      verifier.emplace(wholeSources, &sharedContext,
                       request.config.verifyDiagnosticsLevel());
  }

  int runAll(raw_ostream &os) {
    int status = 0;
    auto runPiece = [&](std::unique_ptr<MemoryBuffer> piece,
                        const llvm::MemoryBufferRef &,
                        raw_ostream &pieceStream) {
      if (status == usageFailure)
        return failure();
      int result = run(std::move(piece), pieceStream);
      // When diagnostics are verified, they alone decide.
      if (result == usageFailure || (result != 0 && !verifier))
        status = result;
      return success(result == 0);
    };
    (void)splitAndProcessBuffer(
        MemoryBuffer::getMemBuffer(whole, /*RequiresNullTerminator=*/false),
        runPiece, os, request.config.inputSplitMarker(),
        request.config.outputSplitMarker());
    if (status == usageFailure || (verifier && failed(verifier->verify())))
      return 1;
    return status;
  }

private:
  void addWhole(llvm::SourceMgr &sources) const {
    sources.AddNewSourceBuffer(
        MemoryBuffer::getMemBuffer(whole, /*RequiresNullTerminator=*/false),
        SMLoc());
  }

  int run(std::unique_ptr<MemoryBuffer> piece, raw_ostream &os) {
    // With the whole file in front of the piece, locations count from its top.
    auto sources = std::make_shared<llvm::SourceMgr>();
    addWhole(*sources);
    sources->AddNewSourceBuffer(std::move(piece), SMLoc());

    MLIRContext context(request.tool.registry,
                        MLIRContext::Threading::DISABLED);
    if (sharedContext.isMultithreadingEnabled())
      context.setThreadPool(sharedContext.getThreadPool());
    if (failed(configureContext(context, request.config)))
      return usageFailure;
    tracing::InstallDebugHandler debugHandler(context,
                                              request.config.getDebugConfig());
    if (verifier) {
      verifier->registerInContext(&context);
      context.printOpOnDiagnostic(false);
      return runOnBuffer(request, sources, context, os);
    }
    SourceMgrDiagnosticHandler printer(*sources, &context);
    ScopedDiagnosticHandler filter(&context, [&](Diagnostic &diagnostic) {
      return success(isHidden(diagnostic, request.config));
    });
    return runOnBuffer(request, sources, context, os);
  }

  const OptRequest &request;
  llvm::MemoryBufferRef whole;
  llvm::SourceMgr wholeSources;
  /// Owns the threads.
  MLIRContext sharedContext;
  std::optional<SourceMgrDiagnosticVerifierHandler> verifier;
};
} // namespace

static Error chooseAction(OptRequest &request,
                          ArrayRef<FinalAction *> actions) {
  for (FinalAction *action : actions) {
    if (!action->isRequested())
      continue;
    if (request.action)
      return createStringError(request.action->getFlag() + " and " +
                               action->getFlag() + " exclude each other");
    request.action = action;
  }
  return Error::success();
}

static Error checkSnapshotRequest(const OptRequest &request) {
  if (request.snapshotFile.empty())
    return Error::success();
  if (!request.pipelineFlags.getSliceRequest().hasStop())
    return createStringError("--snapshot needs --stop-before or --stop-after");
  if (!request.config.inputSplitMarker().empty())
    return createStringError(
        "--snapshot and --split-input-file exclude each other");
  return Error::success();
}

/// Without --blame. A run that passed over these would seem to have checked
/// something.
static Error refuseIdleFlags(const OptRequest &request) {
  auto isGiven = [](StringRef name) {
    return cl::getRegisteredOptions().lookup(name)->getNumOccurrences() > 0;
  };
  if (isGiven("device"))
    return createStringError("--device needs --blame; to run a program on a "
                             "device, give its bundle to cg-run");
  for (StringRef name : {"output", "expected-output"})
    if (isGiven(name) && !(request.action && request.action->takesData()))
      return createStringError("--" + name + " needs --interpret" +
                               (name == "output" ? "; the IR goes to -o" : ""));
  return Error::success();
}

/// Whether the input is a reproducer, and the command line names no steps.
static bool hasOnlyItsOwnSteps(const OptRequest &request) {
  if (request.pipelineFlags.getText() || !isRereadable(request.inputName))
    return false;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  PassManager manager(&context, ModuleOp::getOperationName());
  if (errorToBool(request.pipelineFlags.build(manager, request.config, {})) ||
      !manager.empty())
    return false;
  auto file = llvm::expectedToOptional(readInputFile(request.inputName));
  return file && llvm::expectedToOptional(parseRepro((*file)->getBuffer()))
                     .value_or(Repro())
                     .pipeline;
}

static Error showRecordedRun(const OptRequest &request, RecordedRun &recorded,
                             raw_ostream &os) {
  SliceRequest cut = request.pipelineFlags.getSliceRequest();
  if (request.action || request.pipelineFlags.getText() ||
      request.inputName != "-" || !request.snapshotFile.empty() ||
      cut.hasStart() || !cut.skip.empty() ||
      (!request.listSteps && !cut.hasStop()))
    return createStringError(
        recorded.getFlag() +
        " goes with --blame, --metrics, --report, --list-steps, --stop-before "
        "or --stop-after, and with no input or pipeline; write a step's IR to "
        "a file to run it");
  llvm::Expected<Pipeline> pipeline = recorded.readSteps();
  if (!pipeline)
    return pipeline.takeError();
  if (cut.hasStop()) {
    llvm::Expected<Slice> slice = sliceAndNote(request.tool, *pipeline, cut);
    if (!slice)
      return slice.takeError();
    *pipeline = std::move(slice->selected);
  }
  if (request.listSteps) {
    printSteps(*pipeline, os);
    return Error::success();
  }
  MLIRContext context(request.tool.registry, MLIRContext::Threading::DISABLED);
  return recorded.printIR(pipeline->steps.size() + !cut.stopAfter,
                          cut.stopAfter.has_value(), context, os);
}

static int produceOutput(const OptRequest &request, RecordedRun *recorded,
                         raw_ostream &os) {
  if (recorded && recorded->isRequested()) {
    Error error = showRecordedRun(request, *recorded, os);
    return error ? request.tool.fail(std::move(error)) : 0;
  }
  if (request.listSteps && !request.config.shouldRunReproducer()) {
    MLIRContext context(MLIRContext::Threading::DISABLED);
    return listSteps(request, context, {}, os);
  }
  llvm::Expected<std::unique_ptr<MemoryBuffer>> input =
      readInputFile(request.inputName);
  if (!input)
    return request.tool.fail(input.takeError());
  return PieceRunner(request, **input).runAll(os);
}

static int writeOutput(const OptRequest &request, RecordedRun *recorded,
                       const std::string &outputName) {
  if (outputName == "-")
    return produceOutput(request, recorded, llvm::outs());

  std::string output;
  llvm::raw_string_ostream os(output);
  if (int status = produceOutput(request, recorded, os))
    return status;
  if (Error error = writeOutputFile(outputName, output))
    return request.tool.fail(std::move(error));
  return 0;
}

static int runInProcess(const OptRequest &request, RecordedRun *recorded,
                        const std::string &outputName,
                        const std::string &jsonName) {
  int status = writeOutput(request, recorded, outputName);
  if (status == 0 || !request.json.empty())
    if (Error error = writeJsonFile(jsonName, std::move(request.json)))
      return request.tool.fail(std::move(error));
  return status;
}

int cg::optMain(int argc, char **argv, const Tool &tool,
                ArrayRef<FinalAction *> actions, RecordedRun *recorded,
                ArrayRef<RunViewer *> viewers) {
  llvm::InitLLVM initialization(argc, argv);
  PipelineFlags pipelineFlags;
  RunFlags runFlags;
  std::string blameHelp =
      "Name the first step at which a symptom shows. Exits with 0 if one is "
      "named, 1 if it shows at none, 2 on an error, 3 if that is undecided. " +
      getSymptomHelp().str();
  auto blame = declareFlag<cl::opt<std::string>>("blame", "symptom", blameHelp,
                                                 cl::ValueOptional);
  auto listSteps = declareFlag<cl::opt<bool>>(
      "list-steps", "",
      "Print the numbered steps of the pipeline, and run nothing");
  auto snapshot = declareFlag<cl::opt<std::string>>(
      "snapshot", "file",
      "At the stop, also write the IR and the remaining steps, for "
      "--run-reproducer. With --blame: where to write those");
  auto [arguments, inputName, outputName] =
      parseCommandLine(argc, argv, tool, registerStockFlags(tool), "blame");

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(llvm::outs(), nullptr, tool.registry, config));

  llvm::json::Object json;
  OptRequest request{tool,      config,  pipelineFlags, json,     {},
                     inputName, nullptr, snapshot,      listSteps};
  ObservedRequest observed{request, runFlags, {}, nullptr, {}, outputName};
  if (blame.getNumOccurrences() > 1)
    return tool.fail(
        createStringError("--blame takes one symptom, and is given " +
                          Twine(blame.getNumOccurrences()) + " times"),
        troubleStatus);
  if (blame.getNumOccurrences())
    observed.blame = blame;
  if (recorded && recorded->isRequested())
    observed.recorded = recorded;
  llvm::copy_if(viewers, std::back_inserter(observed.viewers),
                std::mem_fn(&RunViewer::isRequested));
  int errorStatus = observed.blame ? troubleStatus : 1;
  watchForWriteFailures(tool.name.str(), errorStatus);
  exitOnParserCrash(errorStatus);
  if (Error error =
          joinErrors(pipelineFlags.load(), chooseAction(request, actions)))
    return tool.fail(std::move(error), errorStatus);
  declareInput("the input", observed.recorded ? "" : inputName);
  declareOutput("-o", outputName, /*mayReplace=*/"the input");
  if (Error error = checkDistinctFiles(arguments, pipelineFlags.getText()))
    return tool.fail(std::move(error), errorStatus);
  if ((listSteps || !observed.viewers.empty()) && hasOnlyItsOwnSteps(request))
    config.runReproducer(true);
  request.arguments = pipelineFlags.makeRepeatable(arguments);
  if (Error error = observed.blame ? Error::success()
                                   : joinErrors(checkSnapshotRequest(request),
                                                refuseIdleFlags(request)))
    return tool.fail(std::move(error));
  int status = observed.isWanted()
                   ? runObserved(observed)
                   : runInProcess(request, recorded, outputName, runFlags.json);
  if (Error error = flushStandardOutput())
    return tool.fail(std::move(error), errorStatus);
  return status;
}
