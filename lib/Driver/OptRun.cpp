#include "OptRun.h"

#include "FailureReport.h"
#include "OtherFailures.h"
#include "StockFeatures.h"
#include "Support/WriteFailure.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Remarks.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace cg;
using llvm::Error;
using llvm::Expected;
using llvm::MemoryBuffer;

/// In place of an exit status: the command line is at fault, and so the other
/// pieces of the input need not be tried.
constexpr int usageFailure = -1;

/// Leaves in `manager` the steps that are to run, and returns them.
static Expected<Slice> selectSteps(const OptRequest &request,
                                   const ReproducerInfo &reproducer,
                                   PassManager &manager) {
  std::optional<std::string> reproducerText;
  if (request.config.shouldRunReproducer())
    reproducerText = reproducer.pipeline;
  if (Error error =
          request.pipelineFlags.build(manager, request.config, reproducerText))
    return error;
  if (request.config.shouldRunReproducer() && !reproducerText &&
      manager.empty())
    request.tool.warn(
        "the input records no pipeline: it is cut off, or it is no reproducer");
  SliceRequest wanted = request.pipelineFlags.getSliceRequest();
  Expected<Slice> slice =
      sliceAndNote(request.tool, Pipeline::flatten(manager), wanted);
  if (slice && !wanted.isWhole())
    slice->selected.populate(manager);
  if (slice && request.config.shouldDumpPassPipeline()) {
    manager.dump();
    llvm::errs() << "\n";
  }
  return slice;
}

int cg::listSteps(const OptRequest &request, const ReproducerInfo &reproducer,
                  raw_ostream &os) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  PassManager manager(&context, ModuleOp::getOperationName(),
                      PassManager::Nesting::Implicit);
  Expected<Slice> slice = selectSteps(request, reproducer, manager);
  if (!slice)
    return request.tool.fail(slice.takeError());
  printSteps(slice->selected, os);
  warnOfLossyText(request.tool, slice->selected);
  return 0;
}

int cg::writeResult(const OptRequest &request, const Input &result,
                    raw_ostream &os) {
  return request.action ? request.action->run(*result.root, os, request.json)
                        : failed(printOutput(result, request.config, os));
}

PrintOptions cg::getSnapshotForm() {
  return {.generic = OpPrintingFlags().shouldPrintGenericOpForm(),
          .locations = true};
}

std::string cg::makeSnapshot(const OptRequest &request, std::string ir,
                             const Pipeline &remaining,
                             const ReproducerInfo &stated) {
  warnOfLossyText(request.tool, remaining);
  ir += "\n" + printReproducerResources(
                   {.pipeline = remaining.getText(),
                    .verifyEach = stated.verifyEach.value_or(
                        request.config.shouldVerifyPasses()),
                    .disableThreading = stated.disableThreading.value_or(
                        !MLIRContext().isMultithreadingEnabled()),
                    .notes = {}});
  return ir;
}

static FailureOr<Input>
readForOpt(const OptRequest &request,
           const std::shared_ptr<llvm::SourceMgr> &sources,
           MLIRContext &context) {
  const MlirOptMainConfig &config = request.config;
  ReadOptions options;
  // These two flags are for testing the stock parser's verdict.
  if (!config.shouldVerifyDiagnostics() && !config.shouldUseExplicitModule())
    options.importer = request.tool.importer;
  options.implicitModule = !config.shouldUseExplicitModule();
  options.verify = config.shouldVerifyOnParsing();
  options.takeReproducer = config.shouldRunReproducer() ||
                           !request.pipelineFlags.getSliceRequest().isWhole();
  // Parsing is faster without locks.
  bool wasThreaded = context.isMultithreadingEnabled();
  context.disableMultithreading();
  FailureOr<Input> input = readInput(sources, context, options);
  context.enableMultithreading(wasThreaded);
  return input;
}

/// Runs the selected steps on the input. Returns the exit status.
static int transform(const OptRequest &request, Input &input, StringRef buffer,
                     StockInstruments &instruments,
                     const StepListener &listener) {
  const MlirOptMainConfig &config = request.config;
  Operation *root = *input.root;
  ReproducerInfo reproducer =
      config.shouldRunReproducer() ? input.reproducer : ReproducerInfo();
  bool verifyEach = reproducer.verifyEach.value_or(config.shouldVerifyPasses());
  if (reproducer.disableThreading && !listener)
    root->getContext()->disableMultithreading(*reproducer.disableThreading);

  PassManager manager(root->getName(), PassManager::Nesting::Implicit);
  manager.enableVerifier(verifyEach);
  if (failed(instruments.attachTo(manager)))
    return 1;
  Expected<Slice> slice = selectSteps(request, reproducer, manager);
  if (!slice)
    return request.tool.fail(slice.takeError(), usageFailure);

  FailureReport report(request, buffer, reproducer.pipeline);
  std::optional<StepFailure> failure = runSteps(
      slice->selected, manager, root, [&](const StepActivity &activity) {
        if (listener)
          listener(&activity);
      });
  if (listener && !failure)
    listener(nullptr);
  if (failure) {
    exitOnWriteFailure();
    if (!config.shouldVerifyDiagnostics()) {
      report.print(*failure);
      reportOtherFailures(request.tool, slice->selected, root, *failure);
    }
    return 1;
  }
  if (!config.getReproducerFilename().empty())
    if (Error error =
            writeStockReproducer(manager, root, config.getReproducerFilename()))
      return request.tool.fail(std::move(error));
  if (!request.snapshotFile.empty())
    if (Error error = writeOutputFile(
            request.snapshotFile,
            makeSnapshot(request, printIR(root, getSnapshotForm()),
                         slice->remaining, reproducer)))
      return request.tool.fail(std::move(error), usageFailure);
  return 0;
}

static int runOnBuffer(const OptRequest &request,
                       const std::shared_ptr<llvm::SourceMgr> &sources,
                       MLIRContext &context, raw_ostream &os,
                       const StepListener &listener) {
  const MlirOptMainConfig &config = request.config;
  StockInstruments instruments;

  StringRef buffer =
      sources->getMemoryBuffer(sources->getNumBuffers())->getBuffer();
  TimingScope parserTiming = instruments.timing.nest("Parser");
  FailureOr<Input> input = readForOpt(request, sources, context);
  parserTiming.stop();
  if (failed(input))
    return 1;
  if (request.listSteps)
    return listSteps(request, input->reproducer, os);
  if ((config.shouldVerifyRoundtrip() &&
       failed(verifyRoundTrip(*input->root, config))) ||
      failed(enableRemarks(context, config)))
    return 1;
  if (int status = transform(request, *input, buffer, instruments, listener))
    return status;

  TimingScope outputTiming = instruments.timing.nest("Output");
  int status = writeResult(request, *input, os);
  if (remark::detail::RemarkEngine *remarks = context.getRemarkEngine())
    remarks->getRemarkEmittingPolicy()->finalize();
  return status;
}

namespace {
/// Runs each piece of the input, of which only --split-input-file makes
/// several, in a context of its own.
class PieceRunner {
public:
  PieceRunner(const OptRequest &request, llvm::MemoryBufferRef whole,
              const StepListener &listener)
      : request(request), whole(whole), listener(listener),
        sharedContext(listener ? MLIRContext::Threading::DISABLED
                               : MLIRContext::Threading::ENABLED) {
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
      return runOnBuffer(request, sources, context, os, listener);
    }
    SourceMgrDiagnosticHandler printer(*sources, &context);
    ScopedDiagnosticHandler filter(&context, [&](Diagnostic &diagnostic) {
      return success(isHidden(diagnostic, request.config));
    });
    return runOnBuffer(request, sources, context, os, listener);
  }

  const OptRequest &request;
  llvm::MemoryBufferRef whole;
  const StepListener &listener;
  llvm::SourceMgr wholeSources;
  /// Owns the threads.
  MLIRContext sharedContext;
  std::optional<SourceMgrDiagnosticVerifierHandler> verifier;
};
} // namespace

int cg::runPieces(const OptRequest &request, llvm::MemoryBufferRef input,
                  raw_ostream &os, const StepListener &listener) {
  return PieceRunner(request, input, listener).runAll(os);
}
