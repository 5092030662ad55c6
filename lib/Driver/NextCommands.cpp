#include "NextCommands.h"

#include "CommandLines.h"
#include "Foreign/Command/Logging.h"
#include "OptRun.h"
#include "Pipelines/Resume.h"
#include "Support/CommandFiles.h"
#include "Support/Text.h"
#include "Support/Walk.h"
#include "ToolFlags.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;
using llvm::Error;

std::string cg::getSourceName(const OptRequest &request) {
  if (!request.command.empty())
    return llvm::sys::path::filename(request.command.front()).str();
  return request.log.value_or(request.inputName);
}

static std::string getSnapshotStem(const OptRequest &request,
                                   const Rerun &rerun, const Step &step) {
  return getSnapshotPrefix(rerun.compiledFile.empty() ? getSourceName(request)
                                                      : rerun.compiledFile) +
         step.getNumber();
}

/// For a snapshot. That has the pipeline, which one in the tool's command would
/// beat.
static Words getToolFlag(const OptRequest &request) {
  std::string tool = request.flags.tool;
  if (tool.empty())
    return {};
  if (!request.pipelineFlags.getText() ||
      StringRef(tool).contains("-pass-pipeline"))
    takePipelineFlag(tool);
  return {"--tool=" + tool};
}

static void savePipedInput(const OptRequest &request, Rerun &rerun) {
  if (rerun.savedPath.empty())
    if (std::string path = getPathForSaving(request.tool.name, rerun.input);
        savePrivately(path.c_str(), rerun.input))
      rerun.savedPath = path;
}

/// `words`, and then the compiler's command with what it read.
static std::string joinWithCommand(const Words &words,
                                   const OptRequest &request, Rerun &rerun) {
  std::string text =
      shellJoin(withFlags(withFlags(words, {"--"}), request.command));
  if (rerun.compiledFile != "-")
    return text;
  savePipedInput(request, rerun);
  return text + " < " + shellQuote(rerun.savedPath);
}

/// The program, the input and the flags that run the same steps on it.
static Words getRerunCommand(const OptRequest &request, Rerun &rerun) {
  if (!isRereadable(request.inputName))
    savePipedInput(request, rerun);
  Words words = keepRunFlags(request.arguments);
  words.insert(words.begin() + 1, rerun.savedPath.empty()
                                      ? asOperand(request.inputName)
                                      : rerun.savedPath);
  if (rerun.hasPipeline &&
      keepArguments(request.arguments, {"run-reproducer"}).empty())
    words.emplace_back("--run-reproducer");
  return words;
}

std::string cg::getResumeCommand(const OptRequest &request, Rerun &rerun,
                                 const Step &step) {
  std::string number = step.getNumber();
  std::string file(chooseUnusedName(getSnapshotStem(request, rerun, step)));
  std::string program = request.arguments.front();
  if (request.isOfOtherRun()) {
    Words source = request.log ? Words{"--from-log=" + *request.log}
                               : keepArguments(request.arguments, {"function"});
    Words stop = withFlags(withFlags({program}, source),
                           {"--stop-before=" + number, "-o", file});
    if (request.log)
      return shellJoin(stop);
    std::string text = joinWithCommand(stop, request, rerun);
    if (rerun.compiledFile.empty())
      return text;
    Words resume =
        withFlags({program, file, "--start-before=" + number}, source);
    return text + " && " + joinWithCommand(resume, request, rerun);
  }
  Words stop = getRerunCommand(request, rerun);
  stop.insert(stop.end(), {"--stop-before=" + number, "--snapshot=" + file,
                           "-o", "/dev/null"});
  Words resume{program, "--run-reproducer", file};
  llvm::append_range(resume, keepLoadFlags(request.arguments));
  llvm::append_range(resume, getToolFlag(request));
  return shellJoin(stop) + " && " + shellJoin(resume);
}

llvm::Expected<std::string> cg::makeSnapshotOf(const OptRequest &request,
                                               const Trace &trace, size_t state,
                                               const Pipeline &remaining) {
  std::optional<std::string> text = trace.getText(state, getSnapshotForm());
  if (!text)
    return llvm::createStringError("the IR for the snapshot is not at hand");
  return makeSnapshot(request, std::move(*text), remaining);
}

/// Returns the name of the file. One that an earlier blame left is used again
/// if it is still the same.
static llvm::Expected<std::string> saveBlamedSnapshot(const OptRequest &request,
                                                      const Rerun &rerun,
                                                      const Step &step,
                                                      StringRef text) {
  if (const std::string &path = request.snapshotFile; !path.empty()) {
    if (Error error = writeOutputFile(path, text))
      return error;
    return path;
  }
  std::string stem = getSnapshotStem(request, rerun, step);
  if (std::optional<std::string> path = findEqualFile(stem, text))
    return *path;
  return writeNewFile(stem, text);
}

/// The flags that both the snapshot and the input need.
static Words getSymptomFlags(const OptRequest &request,
                             const Conditions &conditions,
                             const Verdict &verdict) {
  Words flags;
  SymptomTraits traits = getSymptomTraits(verdict.symptom);
  // A log does not tell an error from invalid IR.
  if (!request.isOfOtherRun() || !traits.isFailure)
    flags.push_back("--symptom=" + verdict.symptom);
  DataOptions data;
  if (traits.executes) {
    data = conditions.data;
    llvm::append_range(flags, keepInterpreterFlags(request.arguments));
    llvm::append_range(flags, keepArguments(request.arguments, {"data-set"}));
  }
  data.function = conditions.data.function;
  data.outputs = data.expectedOutputs = {};
  llvm::append_range(flags, data.toArguments());
  if (request.flags.getTimeout())
    llvm::append_range(flags, keepArguments(request.arguments, {"timeout"}));
  return flags;
}

/// Whether the symptom needs more of the run than what follows the snapshot.
static bool needsWholeRun(const Verdict &verdict) {
  return getSymptomTraits(verdict.symptom).isRelative ||
         verdict.finding->isOmission || verdict.finding->needsWholeRun;
}

/// An `llvm.func` does not tell which buffers it is to be called with.
static bool hasLostSignatures(const Trace &trace, size_t state,
                              const Verdict &verdict) {
  auto takesBuffers = [](const SharedIR &root) {
    return root && anyOp(root.get(), [](Operation *op) {
             auto function = dyn_cast<FunctionOpInterface>(op);
             return function && !function.isExternal() &&
                    isa_and_present<ModuleOp>(op->getParentOp()) &&
                    llvm::any_of(
                        llvm::concat<const Type>(function.getArgumentTypes(),
                                                 function.getResultTypes()),
                        llvm::IsaPred<ShapedType>);
           });
  };
  return getSymptomTraits(verdict.symptom).executes &&
         takesBuffers(trace.getIR(0)) && !takesBuffers(trace.getIR(state));
}

static Words reduceSnapshot(const OptRequest &request, const Rerun &rerun,
                            const Verdict &verdict) {
  Words words{asOperand(verdict.snapshot)};
  llvm::append_range(words, keepLoadFlags(request.arguments));
  llvm::append_range(words, getToolFlag(request));
  if (!rerun.tool.empty())
    words.push_back("--tool=" + rerun.tool);
  else if (request.isOfOtherRun() && !PassInfo::lookup(verdict.finding->pass))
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
  TestCase test(*setup.reader, ir, *pipeline, options);
  std::optional<Finding> finding =
      llvm::cantFail(parseSymptom(symptom, conditions))->find(test);
  return !finding || finding->isInInput;
}

/// The tool may lack the pass, or the state that the compile gives it.
static bool showsInTool(const OptRequest &request, const RunSetup &setup,
                        const Rerun &rerun, const Trace &trace, size_t state,
                        const Pipeline &step, Conditions conditions,
                        const Verdict &verdict) {
  SymptomTraits traits = getSymptomTraits(verdict.symptom);
  if (traits.namesCommand)
    return true;
  std::unique_ptr<Runner> runner = createToolRunner(
      {rerun.tool},
      std::make_shared<IRReader>(setup.makeContext, request.tool.importer));
  std::string ir = trace.getText(state, getSnapshotForm()).value_or("");
  RunOptions options;
  options.limits = getFirstLimits("", /*isForeign=*/true, {}, {});
  TestCase test(*runner, ir, step, options);
  conditions.dataSet = verdict.finding->dataSet;
  std::optional<Finding> finding =
      llvm::cantFail(
          parseSymptom(traits.isFailure ? "" : verdict.symptom, conditions))
          ->find(test);
  return finding && !finding->isInInput;
}

static Words reduceInput(const OptRequest &request, Rerun &rerun,
                         const Conditions &conditions, const Verdict &verdict) {
  Words words = getRerunCommand(request, rerun);
  words.erase(words.begin());
  llvm::append_range(words,
                     keepArguments(request.arguments,
                                   {"stop-before", "stop-after", "device"}));
  if (getSymptomTraits(verdict.symptom).isRelative)
    llvm::append_range(
        words, conditions.baseline
                   ? keepArguments(request.arguments, {"baseline-pipeline"})
                   : Words{"--baseline-pipeline=A-PIPELINE-THAT-GIVES-IT"});
  return words;
}

Error cg::prepareReduction(const OptRequest &request, const RunSetup &setup,
                           Rerun &rerun, TestCase &test,
                           const Conditions &conditions, Verdict &verdict) {
  if (!verdict.step && verdict.candidates.empty())
    return Error::success();
  const Step &suspect =
      verdict.step ? *verdict.step : verdict.candidates.front();
  Trace &trace = test.getTrace();
  size_t step = verdict.step ? *verdict.finding->step
                             : verdict.finding->candidates.front();
  // A log's later steps ran on other parts of the program too.
  Pipeline rest = sliceToResume(
      test.pipeline, step,
      request.isOfOtherRun() ? step + 1 : test.pipeline.steps.size());
  size_t state = trace.findStateBefore(step, verdict.finding->place.function);
  if (!verdict.step && state < trace.getFirstState())
    return Error::success();
  llvm::Expected<std::string> text =
      makeSnapshotOf(request, trace, state, rest);
  if (!text)
    return text.takeError();
  if (Error error = saveBlamedSnapshot(request, rerun, suspect, *text)
                        .moveInto(verdict.snapshot))
    return error;

  if (request.isOfOtherRun() && needsWholeRun(verdict))
    return Error::success();
  // The input is what a maintainer of that compiler would want to see.
  if (!rerun.compiledFile.empty() &&
      getSymptomTraits(verdict.symptom).isFailure) {
    Words words = withFlags({getReducerName(request.tool.name)},
                            keepArguments(request.arguments, {"timeout"}));
    verdict.reduceCommand = joinWithCommand(words, request, rerun);
    return Error::success();
  }
  bool lacksTool =
      !rerun.tool.empty() && !showsInTool(request, setup, rerun, trace, state,
                                          rest, conditions, verdict);
  if (lacksTool && !rerun.compiledFile.empty()) {
    verdict.finding->notes.push_back("this does not show when " + rerun.tool +
                                     " runs the step alone on the snapshot");
    return Error::success();
  }
  // A log may be from another version than the one at hand.
  if (lacksTool)
    rerun.tool.clear();
  Words words =
      needsWholeRun(verdict) || (!request.isOfOtherRun() &&
                                 hasLostSignatures(trace, state, verdict))
          ? reduceInput(request, rerun, conditions, verdict)
          : reduceSnapshot(request, rerun, verdict);
  if (request.isOfOtherRun() && rerun.tool.empty() &&
      lacksOptions(setup, *trace.getText(state), rest, conditions, verdict)) {
    verdict.finding->notes.emplace_back("the log omits the step's options, and "
                                        "without them this does not show here");
    rest.steps.front().options = {"ITS-OPTIONS"};
    words.push_back("--pass-pipeline=" + rest.steps.front().getText());
  }
  words.insert(words.begin(), getReducerName(request.tool.name));
  llvm::append_range(words, getSymptomFlags(request, conditions, verdict));
  verdict.reduceCommand = shellJoin(words);
  return Error::success();
}
