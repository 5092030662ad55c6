#include "cg/Driver/ReduceMain.h"

#include "CommandLines.h"
#include "DistinctFiles.h"
#include "Foreign/Compilers.h"
#include "Foreign/IREE/Compile/Compile.h"
#include "Foreign/IREE/Compile/CompileRunner.h"
#include "Pipelines/GuardedParse.h"
#include "Reduce/Check.h"
#include "ReduceFlags.h"
#include "ReduceProgress.h"
#include "ReproCommands.h"
#include "ResultFile.h"
#include "RunSetup.h"
#include "StockFeatures.h"
#include "Support/Child.h"
#include "Support/CommandFiles.h"
#include "Support/Signals.h"
#include "Support/WriteFailure.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

namespace {
class ReduceDriver {
public:
  ReduceDriver(int argc, char **argv, const Tool &tool, StringRef optName)
      : tool(tool), optName(optName) {
    std::string header = registerStockFlags(tool);
    ReduceFlags::hideUnusedStockFlags();
    command = takeCommand(argc, argv);
    CommandLine given = parseCommandLine(
        argc, argv, tool, StringRef(header).split('\n').first, "check");
    std::tie(arguments, inputName, outputName) =
        std::tie(given.arguments, given.inputName, given.outputName);
    config = MlirOptMainConfig::createFromCLOptions();
    if (llvm::cl::getRegisteredOptions()["o"]->getNumOccurrences() == 0)
      outputName.clear();
    watchForWriteFailures(tool.name.str(), getErrorStatus());
    exitOnParserCrash(getErrorStatus());
  }

  Expected<int> run() {
    if (flags.listStrategies) {
      for (const ReducerStrategy *strategy : getStrategies())
        llvm::outs() << llvm::left_justify(strategy->name, 21)
                     << strategy->summary << "\n";
      return 0;
    }
    if (Error error = joinErrors(flags.validate(), pipelineFlags.load()))
      return error;
    if (Error error = command.empty() ? Error::success() : takeCompiler())
      return error;
    declareInput("the input", inputName);
    declareOutput("-o", flags.check ? "" : outputName);
    if (Error error = checkDistinctFiles(arguments, pipelineFlags.getText()))
      return error;
    Expected<std::string> symptom = anchorSymptom(flags.getSymptom());
    if (!symptom)
      return symptom.takeError();
    Expected<RunSetup> runSetup =
        RunSetup::create(tool, optName, config, pipelineFlags, runFlags,
                         compiler || getSymptomTraits(*symptom).namesCommand);
    if (!runSetup)
      return runSetup.takeError();
    if (compiler) {
      runSetup->runner = runSetup->reader = compiler;
      runSetup->toolCommand = compiler->line.findSibling("iree-opt");
    }
    auto buffer = readInputFile(inputName);
    if (!buffer)
      return buffer.takeError();
    Expected<Repro> repro = parseRepro((*buffer)->getBuffer());
    if (!repro)
      return repro.takeError();
    Setup setup = makeSetup(*runSetup, *symptom);
    return compiler ? runCommandOn(*repro, setup)
                    : runOn(*repro, *runSetup, setup);
  }

  /// Its scratch folder has a child process.
  void dropCompiler() { compiler.reset(); }

  int getErrorStatus() const { return flags.check ? troubleStatus : 1; }

private:
  Error takeCompiler() {
    if (!iree::isCompileCommand(command))
      return createStringError("the only command that can be reduced is "
                               "iree-compile; for an opt tool, use --tool");
    if (pipelineFlags.getText() || !pipelineFlags.getSliceRequest().isWhole() ||
        !runFlags.tool.empty() || !runFlags.baseline.empty() ||
        (!flags.getSymptom().empty() &&
         !getSymptomTraits(flags.getSymptom()).isFailure))
      return createStringError(
          "a command is reduced as a whole, and only for a crash, a hang or an "
          "error; for other symptoms, reduce the snapshot that --blame writes");
    auto reader = std::make_shared<IRReader>(
        [] {
          return std::make_unique<MLIRContext>(
              MLIRContext::Threading::DISABLED);
        },
        nullptr);
    if (Error error = iree::CompileRunner::create(
                          command, inputName == "-" ? "" : inputName, reader)
                          .moveInto(compiler))
      return error;
    if (inputName == "-")
      inputName = compiler->line.input;
    return Error::success();
  }

  Expected<int> runCommandOn(const Repro &repro, Setup setup) {
    setup.command = compiler->line.replaceInput(compiler->line.given, "%s");
    if (flags.check && !repro.finding.pass.empty())
      return check(repro, iree::CompileRunner::getPipeline(repro.finding.pass),
                   setup);
    Expected<Pipeline> pipeline =
        compiler->findPipeline(repro.ir, setup.getFirstRunOptions().limits);
    if (!pipeline)
      return pipeline.takeError();
    noteInterrupts();
    return flags.check ? check(repro, *pipeline, setup)
                       : reduce({repro.ir, *pipeline}, setup);
  }

  Expected<int> runOn(const Repro &repro, const RunSetup &runSetup,
                      Setup setup) {
    if (flags.check)
      if (Error error = requireConsent(repro, setup, runSetup.hasPipelineText(),
                                       !runFlags.baseline.empty()))
        return error;
    if (flags.check && !repro.pipeline && repro.symptom.empty() &&
        !runSetup.hasPipelineText() && setup.symptom.empty())
      return createStringError(
          "the file records no pipeline: it is cut off, or it is no repro; to "
          "check plain IR, give --pass-pipeline or --symptom");
    Expected<RunSetup::Selection> selection = runSetup.select(repro);
    if (!selection)
      return selection.takeError();
    if (const Slice &slice = selection->slice;
        slice.innerStart || slice.innerStop || !slice.innerSkips.empty())
      return llvm::createStringError("a reduction is cut only at whole steps; "
                                     "give it a snapshot of the inner step");
    setup.conditions = selection->conditions;
    // The failure of a step is detected anew.
    if (SymptomTraits own = getSymptomTraits(repro.symptom);
        setup.symptom.empty() && !own.isFailure && !own.namesCommand)
      setup.symptom = repro.symptom;
    if (getSymptomTraits(setup.symptom).isTimed &&
        !flags.jobs.getNumOccurrences())
      setup.jobs = 1;
    const Pipeline &pipeline = selection->slice.selected;
    if (pipeline.steps.empty() &&
        (setup.symptom.empty() || getSymptomTraits(setup.symptom).isFailure))
      return createStringError("there are no steps to run; give "
                               "--pass-pipeline, a reproducer or --test");

    noteInterrupts();
    return flags.check ? check(repro, pipeline, setup)
                       : reduce({repro.ir, pipeline}, setup);
  }

  Setup makeSetup(const RunSetup &runSetup, const std::string &symptom) {
    std::optional<size_t> memoryBytes;
    if (flags.memoryLimit)
      memoryBytes = size_t{flags.memoryLimit} << 20;
    return Setup{
        .runner = *runSetup.runner,
        .reader = *runSetup.reader,
        .importer = tool.importer,
        .makeContext = runSetup.makeContext,
        .tool = runSetup.toolCommand,
        .inputName = inputName,
        .symptom = symptom,
        .timeoutSeconds = runFlags.getTimeout(),
        .memoryBytes = memoryBytes,
        .repeats = getIfGiven(flags.repeat),
        .jobs =
            getIfGiven(flags.jobs)
                .value_or(llvm::hardware_concurrency().compute_thread_count()),
        .note = [this](const Twine &message) {
          progress.clearLine();
          tool.note(message);
        }};
  }

  Expected<int> check(const Repro &repro, const Pipeline &pipeline,
                      const Setup &setup) const {
    Expected<bool> shows = checkRepro(repro, pipeline, setup, llvm::outs());
    if (!shows)
      return shows.takeError();
    if (Error error =
            writeJsonFile(runFlags.json, llvm::json::Object{{"shows", *shows}}))
      return error;
    return *shows ? 0 : 1;
  }

  Expected<int> reduce(const Case &input, const Setup &setup) {
    std::vector<std::string> excluded = flags.exclude;
    if (flags.keepInputLevel)
      excluded.emplace_back("move-input");
    // Without its steps, any pipeline falls short of the baseline.
    if (compiler || getSymptomTraits(setup.symptom).isRelative)
      excluded.insert(excluded.end(),
                      {"move-input", "drop-steps", "drop-options", "unnest"});
    auto strategies = selectStrategies(flags.include, excluded);
    if (!strategies)
      return strategies.takeError();
    if (flags.timeLimit > 0)
      raiseAlarmAfter(flags.timeLimit);

    ResultFile result(inputName, outputName);
    ReproCommands commands(arguments, tool.name, optName, setup);
    ReductionHooks hooks{
        .getRunLines =
            [&](const Repro &repro) { return commands.getRunLines(repro); },
        .save = [&](StringRef file) { return result.save(file); },
        .replay = [&](StringRef file) { return commands.replay(file); },
        .onProgress =
            [&](const ReductionState &state, StringRef strategy) {
              progress.update(state, strategy);
            }};
    if (compiler)
      hooks.dropFlags = [&](function_ref<bool(const Runner &)> shows) {
        commands.shortCommand = compiler->dropFlags(shows);
      };
    Expected<ReductionState> state =
        cg::reduce(input, setup, *strategies, hooks);
    progress.clearLine();
    if (!state)
      return state.takeError();
    bool isInterrupted = state->interrupt && state->interrupt != SIGALRM;
    Expected<std::string> place =
        result.finish(/*isSuccess=*/!isInterrupted && state->isReplayed);
    if (!place)
      return place.takeError();
    return conclude(*state, *place);
  }

  Expected<int> conclude(const ReductionState &state,
                         const std::string &place) {
    tool.note(progress.summarize(state) +
              (place == "-" ? "" : "; the result is in " + place));
    warnOfLossyText(tool, state.pipeline);
    if (Error error = writeJsonFile(runFlags.json, progress.toJson(state)))
      return error;
    if (state.interrupt && state.interrupt != SIGALRM)
      return 128 + state.interrupt;
    if (!state.isReplayed)
      return createStringError(
          "the result does not fail in the same way in a fresh process; if "
          "the failure is flaky, give --repeat");
    return 0;
  }

  const Tool &tool;
  StringRef optName;
  std::vector<std::string> arguments, command;
  /// Runs that command.
  std::shared_ptr<iree::CompileRunner> compiler;
  PipelineFlags pipelineFlags;
  RunFlags runFlags;
  ReduceFlags flags;
  MlirOptMainConfig config;
  std::string inputName, outputName;
  ReduceProgress progress;
};
} // namespace

int cg::reduceMain(int argc, char **argv, const Tool &tool, StringRef optName) {
  llvm::InitLLVM initialization(argc, argv);
  registerForeignCompilers();
  adoptOrphans();
  ReduceDriver driver(argc, argv, tool, optName);
  Expected<int> status = driver.run();
  driver.dropCompiler();
  waitForOrphans();
  if (status)
    if (Error error = flushStandardOutput())
      return tool.fail(std::move(error), driver.getErrorStatus());
  return status ? *status
                : tool.fail(status.takeError(), driver.getErrorStatus());
}
