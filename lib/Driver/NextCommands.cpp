#include "NextCommands.h"

#include "CommandLines.h"
#include "Support/CommandFiles.h"
#include "Support/Text.h"
#include "Trace/RecordedRun.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace cg;
using llvm::Error;

using Words = std::vector<std::string>;

static std::string getSnapshotStem(const ObservedRequest &request,
                                   unsigned number) {
  return getSnapshotPrefix(request.recorded ? request.recorded->getName()
                                            : request.opt.inputName) +
         std::to_string(number);
}

/// For a snapshot. That has the pipeline, which one in the tool's command would
/// beat.
static Words getToolFlag(const ObservedRequest &request) {
  std::string tool = request.flags.tool;
  if (tool.empty())
    return {};
  takePipelineFlag(tool);
  return {"--tool=" + tool};
}

/// The program, the input and the flags that run the same steps on it.
static Words getRerunCommand(const OptRequest &opt, Rerun &rerun) {
  if (!isRereadable(opt.inputName) && rerun.savedPath.empty())
    if (std::string path = getPathForSaving(opt.tool.name, rerun.input);
        savePrivately(path.c_str(), rerun.input))
      rerun.savedPath = path;
  Words words = keepRunFlags(opt.arguments);
  words.insert(words.begin() + 1, rerun.savedPath.empty()
                                      ? asOperand(opt.inputName)
                                      : rerun.savedPath);
  if (rerun.hasPipeline &&
      keepArguments(opt.arguments, {"run-reproducer"}).empty())
    words.emplace_back("--run-reproducer");
  return words;
}

std::string cg::getResumeCommand(const ObservedRequest &request, Rerun &rerun,
                                 const Step &step) {
  const OptRequest &opt = request.opt;
  std::string number = std::to_string(step.number);
  std::string file(chooseUnusedName(getSnapshotStem(request, step.number)));
  std::string program = opt.arguments.front();
  if (request.recorded)
    return shellJoin(Words{program,
                           request.recorded->getFlag().str() + "=" +
                               request.recorded->getName(),
                           "--stop-before=" + number, "-o", file});
  Words stop = getRerunCommand(opt, rerun);
  stop.insert(stop.end(), {"--stop-before=" + number, "--snapshot=" + file,
                           "-o", "/dev/null"});
  Words resume{program, "--run-reproducer", file};
  llvm::append_range(resume, keepLoadFlags(opt.arguments));
  llvm::append_range(resume, getToolFlag(request));
  return shellJoin(stop) + " && " + shellJoin(resume);
}

static llvm::Expected<std::string> printSnapshot(History &history, size_t state,
                                                 const Pipeline &remaining) {
  std::optional<std::string> text = history.getText(state, {.locations = true});
  if (!text)
    return llvm::createStringError("the IR for the snapshot is not at hand");
  return *text + "\n" +
         printReproducerResources({.pipeline = remaining.getText(),
                                   .verifyEach = true,
                                   .disableThreading = true,
                                   .notes = {}});
}

Error cg::writeSnapshotOf(History &history, size_t state,
                          const Pipeline &remaining, const std::string &path) {
  llvm::Expected<std::string> text = printSnapshot(history, state, remaining);
  return text ? writeOutputFile(path, *text) : text.takeError();
}

/// Returns the name of the file. One that an earlier blame left is used again
/// if it is still the same.
static llvm::Expected<std::string>
saveBlamedSnapshot(const ObservedRequest &request, const Step &step,
                   StringRef text) {
  if (const std::string &path = request.opt.snapshotFile; !path.empty()) {
    if (Error error = writeOutputFile(path, text))
      return error;
    return path;
  }
  std::string stem = getSnapshotStem(request, step.number);
  if (std::optional<std::string> path = findEqualFile(stem, text))
    return *path;
  return writeNewFile(stem, text);
}

/// The flags that both the snapshot and the input need.
static Words getSymptomFlags(const ObservedRequest &request,
                             const Conditions &conditions,
                             const Verdict &verdict) {
  Words flags;
  SymptomTraits traits = getSymptomTraits(verdict.symptom);
  // A log does not tell an error from invalid IR.
  if (!request.recorded || !traits.isFailure)
    flags.push_back("--symptom=" + verdict.symptom);
  DataOptions data;
  if (traits.executes) {
    data = conditions.data;
    llvm::append_range(flags, keepInterpreterFlags(request.opt.arguments));
    llvm::append_range(flags,
                       keepArguments(request.opt.arguments, {"data-set"}));
  }
  data.function = conditions.data.function;
  data.outputs = data.expectedOutputs = {};
  llvm::append_range(flags, data.toArguments());
  if (request.flags.getTimeout())
    llvm::append_range(flags,
                       keepArguments(request.opt.arguments, {"timeout"}));
  return flags;
}

/// Whether the symptom needs more of the run than what follows the snapshot.
static bool needsWholeRun(const Verdict &verdict) {
  return getSymptomTraits(verdict.symptom).isRelative ||
         verdict.finding->isOmission || verdict.finding->needsWholeRun;
}

static Words reduceSnapshot(const ObservedRequest &request,
                            const Verdict &verdict) {
  Words words{asOperand(verdict.snapshot)};
  llvm::append_range(words, keepLoadFlags(request.opt.arguments));
  llvm::append_range(words, getToolFlag(request));
  if (request.recorded && !PassInfo::lookup(verdict.finding->pass))
    words.emplace_back("--tool=YOUR-OPT-TOOL");
  return words;
}

static bool takesOptions(const Pass &pass) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // Printing changes nothing, but is not declared so.
  const_cast<Pass &>(pass).printAsTextualPipeline(os);
  return StringRef(text).contains('{');
}

/// Whether a log's step, which may have had options that the log omits, does
/// not bring the symptom without any.
static bool lacksOptions(const RunSetup &setup, StringRef ir,
                         const Pipeline &step, const Conditions &conditions,
                         const Verdict &verdict) {
  SymptomTraits traits = getSymptomTraits(verdict.symptom);
  if (!step.steps.front().options.empty() || traits.namesCommand)
    return false;
  auto pipeline = llvm::expectedToOptional(Pipeline::parse(step.getText()));
  if (!pipeline || pipeline->steps.empty() ||
      !takesOptions(*pipeline->steps.front().pass))
    return false;
  std::string symptom = traits.isFailure ? "" : verdict.symptom;
  RunOptions options;
  options.limits = getFirstLimits("", /*isForeign=*/false, {}, {});
  Trial trial(*setup.reader, ir, *pipeline, options);
  std::optional<Finding> finding =
      llvm::cantFail(parseSymptom(symptom, conditions))->find(trial);
  return !finding || finding->isInInput;
}

static Words reduceInput(const OptRequest &opt, Rerun &rerun,
                         const Conditions &conditions, const Verdict &verdict) {
  Words words = getRerunCommand(opt, rerun);
  words.erase(words.begin());
  llvm::append_range(
      words,
      keepArguments(opt.arguments, {"stop-before", "stop-after", "device"}));
  if (getSymptomTraits(verdict.symptom).isRelative)
    llvm::append_range(
        words, conditions.baseline
                   ? keepArguments(opt.arguments, {"baseline-pipeline"})
                   : Words{"--baseline-pipeline=A-PIPELINE-THAT-GIVES-IT"});
  return words;
}

Error cg::prepareReduction(const ObservedRequest &request,
                           const RunSetup &setup, Rerun &rerun, Trial &trial,
                           const Conditions &conditions, Verdict &verdict) {
  if (!verdict.step && verdict.candidates.empty())
    return Error::success();
  const Step &suspect =
      verdict.step ? *verdict.step : verdict.candidates.front();
  History &history = trial.getHistory();
  const OptRequest &opt = request.opt;
  size_t step = verdict.step ? *verdict.finding->step
                             : verdict.finding->candidates.front();
  // A log's later steps ran on other parts of the program too.
  Pipeline rest = trial.pipeline.slice(
      step, request.recorded ? step + 1 : trial.pipeline.steps.size());
  size_t state = history.findStateBefore(step, verdict.finding->place.function);
  llvm::Expected<std::string> text = printSnapshot(history, state, rest);
  if (!text)
    return text.takeError();
  if (Error error = saveBlamedSnapshot(request, suspect, *text)
                        .moveInto(verdict.snapshot))
    return error;
  warnOfLossyText(opt.tool, rest);

  if (request.recorded && needsWholeRun(verdict))
    return Error::success();
  Words words = needsWholeRun(verdict)
                    ? reduceInput(opt, rerun, conditions, verdict)
                    : reduceSnapshot(request, verdict);
  if (request.recorded &&
      lacksOptions(setup, *history.getText(state), rest, conditions, verdict)) {
    verdict.finding->notes.emplace_back("the log omits the step's options, and "
                                        "without them this does not show here");
    rest.steps.front().options = {"ITS-OPTIONS"};
    words.push_back("--pass-pipeline=" + rest.steps.front().getText());
  }
  words.insert(words.begin(), getReducerName(opt.tool.name));
  llvm::append_range(words, getSymptomFlags(request, conditions, verdict));
  verdict.reduceCommand = shellJoin(words);
  return Error::success();
}
