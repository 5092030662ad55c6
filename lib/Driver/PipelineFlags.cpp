#include "PipelineFlags.h"

#include "CommandLines.h"
#include "Pipelines/PipelineText.h"
#include "Support/PastedText.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
namespace cl = llvm::cl;

template <typename Flag = cl::opt<std::string>>
static Flag declareStepFlag(StringRef name, StringRef help) {
  return declareFlag<Flag>(name, "step", help);
}

PipelineFlags::PipelineFlags()
    : file(declareFlag<cl::opt<std::string>>(
          "pipeline-file", "file",
          "Read the pass pipeline from a file; line breaks and // comments are "
          "allowed")),
      startBefore(declareStepFlag(
          "start-before",
          "Start with this step: its number, or PASS[,K] with K from 0")),
      startAfter(declareStepFlag("start-after", "Start after this step")),
      stopBefore(declareStepFlag("stop-before", "Stop before this step")),
      stopAfter(declareStepFlag("stop-after", "Stop after this step")),
      skip(declareStepFlag<cl::list<std::string>>(
          "skip", "Leave this step out; may be repeated")) {}

Error PipelineFlags::load() {
  auto &stockFlags = cl::getRegisteredOptions();
  auto *inlineText =
      static_cast<cl::opt<std::string> *>(stockFlags["pass-pipeline"]);
  text = getIfGiven(*inlineText);
  if (text)
    text = cleanPastedText(*text);
  inlineText->reset();
  stockFlags["dump-pass-pipeline"]->reset();
  if (!getIfGiven(file))
    return Error::success();
  if (text)
    return createStringError(
        "--pass-pipeline and --pipeline-file exclude each other");
  return readPipelineFile(file).moveInto(text);
}

std::vector<std::string>
PipelineFlags::makeRepeatable(std::vector<std::string> arguments) const {
  if (file.empty() || isRereadable(file))
    return arguments;
  arguments = removeArguments(arguments, {"pipeline-file"});
  arguments.push_back("--pass-pipeline=" + StringRef(*text).trim().str());
  return arguments;
}

SliceRequest PipelineFlags::getSliceRequest() const {
  return {getIfGiven(startBefore),
          getIfGiven(startAfter),
          getIfGiven(stopBefore),
          getIfGiven(stopAfter),
          {skip.begin(), skip.end()}};
}

static Error addPassFlags(PassManager &manager,
                          const MlirOptMainConfig &config) {
  std::string reason;
  ScopedDiagnosticHandler collector(
      manager.getContext(), [&](Diagnostic &diagnostic) {
        reason += ": " + StringRef(diagnostic.str()).trim().str();
      });
  if (failed(config.setupPassPipeline(manager)))
    return createStringError("bad pass flag" + reason);
  return Error::success();
}

Error PipelineFlags::build(
    PassManager &manager, const MlirOptMainConfig &config,
    const std::optional<std::string> &reproducerText) const {
  if (text) {
    if (Error error = addPassFlags(manager, config))
      return error;
    if (!manager.empty())
      return createStringError(
          Twine(getIfGiven(file) ? "'-pipeline-file'" : "'-pass-pipeline'") +
          " option can't be used with individual pass options");
  }
  if (const std::optional<std::string> &source = text ? text : reproducerText) {
    bool anyOpMayBeRoot =
        config.shouldUseExplicitModule() || config.shouldVerifyDiagnostics();
    OpPassManager &passes = manager;
    if (Error error = parsePipeline(*source, anyOpMayBeRoot).moveInto(passes))
      return error;
  }
  manager.setNesting(OpPassManager::Nesting::Implicit);
  return addPassFlags(manager, config);
}

Expected<Slice> cg::sliceAndNote(const Tool &tool, const Pipeline &pipeline,
                                 const SliceRequest &request) {
  Expected<Slice> slice = slicePipeline(pipeline, request);
  if (slice)
    for (const std::string &note : slice->notes)
      tool.note(note);
  return slice;
}

void cg::printSteps(const Pipeline &pipeline, raw_ostream &os) {
  for (const Step &step : pipeline.steps)
    os << step.getNumber() << '\t' << step.getLabel() << '\t' << step.getText()
       << '\n';
}

void cg::warnOfLossyText(const Tool &tool, const Pipeline &pipeline) {
  for (const Step &step : pipeline.steps)
    if (!step.survivesAsText())
      tool.warn(step.describe() +
                " holds settings that its text lacks, and may act differently "
                "when run from that text");
}
