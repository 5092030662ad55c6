#include "RunSetup.h"

#include "InterpreterFlags.h"
#include "Pipelines/Difference.h"
#include "StockFeatures.h"
#include "Support/Command.h"
#include "Support/PastedText.h"
#include "Support/Text.h"
#include "ToolFlags.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

RunFlags::RunFlags()
    : tool(declareFlag<cl::opt<std::string>>(
          "tool", "command", "Run the steps with this opt-style tool")),
      baseline(declareFlag<cl::opt<std::string>>(
          "baseline-pipeline", "pipeline",
          "A pipeline to compare with, as text or as @file")),
      device(declareFlag<cl::opt<std::string>>(
          "device", "name",
          "Where wrong-result and slower run the compiled program: cuda, hip "
          "or vulkan")),
      dataSet(declareFlag<cl::opt<std::string>>(
          "data-set", "name",
          "Judge wrong-result on this one set of inputs, or on 'all' however "
          "long that takes")),
      json(declareFlag<cl::opt<std::string>>("json", "file",
                                             "Write the result for scripts")),
      timeout(declareFlag<cl::opt<double>>(
          "timeout", "seconds",
          "A step that takes longer hangs; by default, derived from the other "
          "steps")) {
  registerInterpreterFlags();
  cl::OptionCategory *dataFlags = &registerDataFlags();
  for (auto &[name, flag] : cl::getRegisteredOptions())
    if (llvm::is_contained(flag->Categories, dataFlags))
      flag->Categories = {&getFlagCategory()};
}

Error RunFlags::check() const {
  double seconds = getTimeout().value_or(1);
  return seconds > 0 && seconds < 1e9
             ? Error::success()
             : createStringError("--timeout has to be positive");
}

StringRef cg::getSymptomHelp() {
  static const std::string help =
      "The symptom: " + listSymptoms() +
      ". By default, the first of the first five that shows";
  return help;
}

Expected<std::string> cg::anchorSymptom(StringRef symptom) {
  auto [name, script] = symptom.split(':');
  if (!getSymptomTraits(symptom).namesCommand)
    return symptom.str();
  Expected<std::string> command = anchorCommand(script, "script");
  if (!command)
    return command;
  return name.str() + ":" + *command;
}

Expected<RunSetup> RunSetup::create(const Tool &tool, StringRef optName,
                                    const MlirOptMainConfig &config,
                                    const PipelineFlags &pipelineFlags,
                                    const RunFlags &flags, bool allowsAnyOp) {
  if (Error error = flags.check())
    return error;
  RunSetup setup;
  setup.tool = &tool;
  setup.config = &config;
  setup.pipelineFlags = &pipelineFlags;
  setup.flags = &flags;
  std::string &command = setup.toolCommand;
  if (flags.tool.getNumOccurrences()) {
    if (Error error = anchorCommand(flags.tool, "tool").moveInto(command))
      return error;
    // To find its passes among other flags, the tool has to be asked.
    if (!pipelineFlags.getText() ||
        StringRef(command).contains("-pass-pipeline"))
      setup.toolPipeline = takePipelineFlag(command);
  }
  allowsAnyOp |= !command.empty() || config.shouldAllowUnregisteredDialects();
  setup.makeContext = [&tool, &config, allowsAnyOp] {
    auto context = std::make_unique<MLIRContext>(
        tool.registry, MLIRContext::Threading::DISABLED);
    (void)configureContext(*context, config);
    context->allowUnregisteredDialects(allowsAnyOp);
    return context;
  };
  if (!config.getIrdlFile().empty())
    if (MLIRContext probe(tool.registry, MLIRContext::Threading::DISABLED);
        failed(configureContext(probe, config)))
      return createStringError("cannot load the dialects of --irdl-file");

  if (command.empty()) {
    std::string version =
        (optName + " " + tool.version + ", MLIR " LLVM_VERSION_STRING).str();
    setup.runner = createOwnRunner(setup.makeContext, version);
    setup.reader = createOwnRunner(setup.makeContext, version, tool.importer);
  } else {
    setup.reader = setup.runner = createToolRunner(
        llvm::cantFail(parseCommand(command, "tool")),
        std::make_shared<IRReader>(setup.makeContext, tool.importer));
  }
  return setup;
}

Expected<Pipeline> RunSetup::parse(StringRef text) const {
  return toolCommand.empty() ? Pipeline::parse(text)
                             : Pipeline::parseForeign(text);
}

Expected<Pipeline> RunSetup::buildPipeline(const Repro &repro) const {
  const std::optional<std::string> &text = pipelineFlags->getText()
                                               ? pipelineFlags->getText()
                                           : toolPipeline ? toolPipeline
                                                          : repro.pipeline;
  if (!toolCommand.empty() && text &&
      (pipelineFlags->getText() || !toolPipeline))
    return parse(*text);
  MLIRContext context(MLIRContext::Threading::DISABLED);
  PassManager manager(&context, ModuleOp::getOperationName(),
                      PassManager::Nesting::Implicit);
  if (Error error = pipelineFlags->build(
          manager, *config, toolPipeline ? std::nullopt : repro.pipeline))
    return error;
  Pipeline pipeline = Pipeline::flatten(manager);
  if (toolPipeline && !pipeline.steps.empty())
    return createStringError("passes are named both in the command of --tool "
                             "and beside it; name all in one place");
  return toolCommand.empty() ? pipeline
                             : parse(toolPipeline.value_or(pipeline.getText()));
}

/// It starts and stops where the pipeline does, and skips nothing.
Expected<Pipeline> RunSetup::buildBaseline(const Pipeline &whole,
                                           const Slice &slice) const {
  std::string text = cleanPastedText(flags->baseline);
  if (StringRef path = flags->baseline; path.consume_front("@"))
    if (Error error = readPipelineFile(path).moveInto(text))
      return error;
  Expected<Pipeline> baseline = parse(text);
  if (!baseline)
    return createStringError(
        "in --baseline-pipeline: " + toString(baseline.takeError()) +
        (fs::is_regular_file(flags->baseline)
             ? "; to name a file, write @" + flags->baseline
             : ""));
  return PipelineDifference(*baseline, whole)
      .sliceBaseline(slice.begin, slice.end);
}

static std::string findRunTool() {
  SmallString<128> beside(
      llvm::sys::path::parent_path(fs::getMainExecutable("", nullptr)));
  llvm::sys::path::append(beside, "cg-run");
  return fs::can_execute(beside) ? beside.str().str() : "cg-run";
}

Expected<RunSetup::Selection> RunSetup::select(const Repro &repro) const {
  Expected<Pipeline> whole = buildPipeline(repro);
  if (!whole)
    return whole.takeError();
  Selection selection;
  if (Error error =
          sliceAndNote(*tool, *whole, pipelineFlags->getSliceRequest())
              .moveInto(selection.slice))
    return error;
  Conditions &conditions = selection.conditions;
  conditions.data = getDataFlags(repro.data);
  if (Error error = getInterpreterFlags().moveInto(conditions.interpreter))
    return error;
  conditions.knowsAllOps =
      toolCommand.empty() && !config->shouldAllowUnregisteredDialects();
  conditions.device = flags->device.empty() ? repro.device : flags->device;
  conditions.dataSet = flags->dataSet.empty() ? repro.dataSet : flags->dataSet;
  conditions.hasTimeout = flags->getTimeout() || repro.timeoutSeconds;
  conditions.runTool = findRunTool();
  if (flags->baseline.getNumOccurrences() || repro.baseline)
    if (Error error = (flags->baseline.getNumOccurrences()
                           ? buildBaseline(*whole, selection.slice)
                           : parse(*repro.baseline))
                          .moveInto(conditions.baseline))
      return error;
  return selection;
}
