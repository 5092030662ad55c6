#include "OptRun.h"

#include "FailureReport.h"
#include "OtherFailures.h"
#include "StockFeatures.h"
#include "Support/WriteFailure.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace cg;
using llvm::Error;
using llvm::Expected;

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

int cg::listSteps(const OptRequest &request, MLIRContext &context,
                  const ReproducerInfo &reproducer, raw_ostream &os) {
  PassManager manager(&context, ModuleOp::getOperationName(),
                      PassManager::Nesting::Implicit);
  Expected<Slice> slice = selectSteps(request, reproducer, manager);
  if (!slice)
    return request.tool.fail(slice.takeError());
  printSteps(slice->selected, os);
  warnOfLossyText(request.tool, slice->selected);
  return 0;
}

static FailingRun describeRun(const OptRequest &request, StringRef buffer,
                              const ReproducerInfo &reproducer) {
  FailingRun run;
  run.arguments = request.arguments;
  run.inputName = request.inputName;
  if (!isRereadable(request.inputName) ||
      !request.config.inputSplitMarker().empty())
    run.fleetingInput = buffer;
  if (request.config.shouldRunReproducer() && !request.pipelineFlags.getText())
    run.reproducerPipeline = reproducer.pipeline;
  return run;
}

static Error writeSnapshot(const OptRequest &request, Operation *root,
                           const Pipeline &remaining, bool verifyEach) {
  warnOfLossyText(request.tool, remaining);
  ReproducerInfo info;
  info.pipeline = remaining.getText();
  info.verifyEach = verifyEach;
  info.disableThreading = !root->getContext()->isMultithreadingEnabled();
  std::string text;
  llvm::raw_string_ostream os(text);
  printReproducer(os, root, info, getLosslessPrintingFlags().enableDebugInfo());
  return writeOutputFile(request.snapshotFile, text);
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
                     TimingScope &timing) {
  const MlirOptMainConfig &config = request.config;
  Operation *root = *input.root;
  ReproducerInfo reproducer =
      config.shouldRunReproducer() ? input.reproducer : ReproducerInfo();
  bool verifyEach = reproducer.verifyEach.value_or(config.shouldVerifyPasses());
  if (reproducer.disableThreading)
    root->getContext()->disableMultithreading(*reproducer.disableThreading);

  PassManager manager(root->getName(), PassManager::Nesting::Implicit);
  manager.enableVerifier(verifyEach);
  if (failed(applyPassManagerCLOptions(manager)))
    return 1;
  manager.enableTiming(timing);
  Expected<Slice> slice = selectSteps(request, reproducer, manager);
  if (!slice)
    return request.tool.fail(slice.takeError(), usageFailure);

  FailureReport report(request.tool, describeRun(request, buffer, reproducer));
  if (std::optional<StepFailure> failure =
          runSteps(slice->selected, manager, root)) {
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
    if (Error error =
            writeSnapshot(request, root, slice->remaining, verifyEach))
      return request.tool.fail(std::move(error), usageFailure);
  return 0;
}

int cg::runOnBuffer(const OptRequest &request,
                    const std::shared_ptr<llvm::SourceMgr> &sources,
                    MLIRContext &context, raw_ostream &os) {
  const MlirOptMainConfig &config = request.config;
  DefaultTimingManager timers;
  applyDefaultTimingManagerCLOptions(timers);
  TimingScope timing = timers.getRootScope();

  StringRef buffer =
      sources->getMemoryBuffer(sources->getNumBuffers())->getBuffer();
  TimingScope parserTiming = timing.nest("Parser");
  FailureOr<Input> input = readForOpt(request, sources, context);
  parserTiming.stop();
  if (failed(input))
    return 1;
  if (request.listSteps)
    return listSteps(request, context, input->reproducer, os);
  if ((config.shouldVerifyRoundtrip() &&
       failed(verifyRoundTrip(*input->root, config))) ||
      failed(enableRemarks(context, config)))
    return 1;
  if (int status = transform(request, *input, buffer, timing))
    return status;

  TimingScope outputTiming = timing.nest("Output");
  int status = request.action
                   ? request.action->run(*input->root, os, request.json)
                   : failed(printOutput(*input, config, os));
  if (remark::detail::RemarkEngine *remarks = context.getRemarkEngine())
    remarks->getRemarkEmittingPolicy()->finalize();
  return status;
}
