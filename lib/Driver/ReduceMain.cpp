#include "cg/Driver/ReduceMain.h"

#include "PipelineFlags.h"
#include "ReduceFlags.h"
#include "ReduceProgress.h"
#include "ReproCommands.h"
#include "StockFeatures.h"
#include "cg/Reduce/Check.h"
#include "cg/Support/Child.h"
#include "cg/Support/Signals.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <sys/time.h>

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

/// The exit status where a question could not be answered.
constexpr int troubleStatus = 2;

template <typename T>
static std::optional<T> getValueIfGiven(const llvm::cl::opt<T> &flag) {
  return flag.getNumOccurrences() ? std::optional(flag.getValue())
                                  : std::nullopt;
}

static void raiseAlarmAfter(double seconds) {
  auto micros = std::max<int64_t>(1, seconds * 1e6);
  itimerval timer{{}, {micros / 1'000'000, micros % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

namespace {
class ReduceDriver {
public:
  ReduceDriver(int argc, char **argv, const Tool &tool, StringRef optName)
      : tool(tool), optName(optName), arguments(argv, argv + argc) {
    std::string header = registerStockFlags(tool);
    ReduceFlags::hideUnusedStockFlags();
    std::tie(inputName, outputName) =
        parseCLIOptions(argc, argv, StringRef(header).split('\n').first);
    config = MlirOptMainConfig::createFromCLOptions();
    // The best result so far is to be on disk.
    if (llvm::cl::getRegisteredOptions()["o"]->getNumOccurrences() == 0)
      outputName = inputName == "-"
                       ? "repro.mlir"
                       : llvm::sys::path::stem(inputName).str() + ".repro.mlir";
  }

  Expected<int> run() {
    if (flags.listStrategies) {
      for (const Strategy *strategy : getStrategies())
        llvm::outs() << llvm::left_justify(strategy->name, 21)
                     << strategy->summary << "\n";
      return 0;
    }
    if (Error error = joinErrors(flags.validate(), pipelineFlags.load()))
      return error;
    Expected<Setup> setup = makeSetup();
    if (!setup)
      return setup.takeError();
    auto buffer = readInputFile(inputName);
    if (!buffer)
      return buffer.takeError();
    Expected<Repro> repro = parseRepro((*buffer)->getBuffer());
    if (!repro)
      return repro.takeError();
    if (flags.check)
      if (Error error = requireConsent(*repro, *setup,
                                       pipelineFlags.getText() || toolPipeline))
        return error;
    Expected<Pipeline> pipeline = selectSteps(*repro);
    if (!pipeline)
      return pipeline.takeError();
    if (pipeline->steps.empty() && !symptomNamesCommand(setup->symptom))
      return createStringError("there are no steps to run; give "
                               "--pass-pipeline, a reproducer or --test");

    noteInterrupts();
    return flags.check ? check(*repro, *pipeline, *setup)
                       : reduce({repro->ir, *pipeline}, *setup);
  }

  int getErrorStatus() const { return flags.check ? troubleStatus : 1; }

private:
  Expected<Setup> makeSetup() {
    std::string symptom = flags.getSymptom(), command;
    if (symptomNamesCommand(symptom)) {
      auto [name, script] = StringRef(symptom).split(':');
      if (Error error = anchorCommand(script, "script").moveInto(command))
        return error;
      symptom = name.str() + ":" + std::exchange(command, "");
    }
    if (flags.tool.getNumOccurrences()) {
      if (Error error = anchorCommand(flags.tool, "tool").moveInto(command))
        return error;
      toolPipeline = takePipelineFlag(command);
    }
    // Then it is for the tool or the script to say which ops exist.
    if (!command.empty() || symptomNamesCommand(symptom))
      config.allowUnregisteredDialects(true);
    ContextFactory makeContext = [this] {
      auto context = std::make_unique<MLIRContext>(
          tool.registry, MLIRContext::Threading::DISABLED);
      (void)configureContext(*context, config);
      return context;
    };
    if (MLIRContext probe(tool.registry, MLIRContext::Threading::DISABLED);
        failed(configureContext(probe, config)))
      return createStringError("cannot load the dialects of --irdl-file");

    if (command.empty()) {
      std::string version =
          (optName + " " + tool.version + ", MLIR " LLVM_VERSION_STRING).str();
      runner = createForkRunner(makeContext, version);
      reader = createForkRunner(makeContext, version, tool.importer);
    } else {
      reader = runner =
          createToolRunner(llvm::cantFail(parseCommand(command, "tool")));
    }
    std::optional<size_t> memoryBytes;
    if (flags.memoryLimit)
      memoryBytes = size_t{flags.memoryLimit} << 20;
    return Setup{
        .runner = *runner,
        .reader = *reader,
        .importer = tool.importer,
        .makeContext = makeContext,
        .tool = command,
        .inputName = inputName,
        .symptom = symptom,
        .timeoutSeconds = getValueIfGiven(flags.timeout),
        .memoryBytes = memoryBytes,
        .repeats = getValueIfGiven(flags.repeat),
        .jobs =
            getValueIfGiven(flags.jobs)
                .value_or(llvm::hardware_concurrency().compute_thread_count()),
        .note = [this](const Twine &message) {
          progress.clearLine();
          tool.note(message);
        }};
  }

  Expected<Pipeline> buildPipeline(const Repro &repro) const {
    const std::optional<std::string> &text = pipelineFlags.getText()
                                                 ? pipelineFlags.getText()
                                             : toolPipeline ? toolPipeline
                                                            : repro.pipeline;
    if (!flags.tool.empty() && text)
      return Pipeline::parseForeign(*text);
    MLIRContext context(MLIRContext::Threading::DISABLED);
    PassManager manager(&context, ModuleOp::getOperationName(),
                        PassManager::Nesting::Implicit);
    if (Error error = pipelineFlags.build(manager, config, repro.pipeline))
      return error;
    Pipeline pipeline = Pipeline::flatten(manager);
    if (!flags.tool.empty())
      return Pipeline::parseForeign(pipeline.getText());
    return pipeline;
  }

  Expected<Pipeline> selectSteps(const Repro &repro) const {
    Expected<Pipeline> whole = buildPipeline(repro);
    if (!whole)
      return whole;
    Expected<Slice> slice =
        sliceAndNote(tool, *whole, pipelineFlags.getSliceRequest());
    if (!slice)
      return slice.takeError();
    return slice->selected;
  }

  static Expected<int> check(const Repro &repro, const Pipeline &pipeline,
                             const Setup &setup) {
    Expected<bool> shows = checkRepro(repro, pipeline, setup, llvm::outs());
    if (!shows)
      return shows.takeError();
    return *shows ? 0 : 1;
  }

  Expected<int> reduce(const Case &input, const Setup &setup) {
    std::vector<std::string> excluded = flags.exclude;
    if (flags.keepInputLevel)
      excluded.emplace_back("move-input");
    auto strategies = selectStrategies(flags.include, excluded);
    if (!strategies)
      return strategies.takeError();
    if (flags.timeLimit > 0)
      raiseAlarmAfter(flags.timeLimit);

    // A stream can take only the final result.
    bool isStream = !isRereadable(outputName) &&
                    (outputName == "-" || llvm::sys::fs::exists(outputName));
    std::string latest;
    ReproCommands commands(arguments, tool.name, optName, setup);
    ReductionHooks hooks{
        .getRunLines =
            [&](const Repro &repro) { return commands.getRunLines(repro); },
        .save =
            [&](StringRef file) {
              latest = file;
              return isStream ? Error::success()
                              : writeOutputFile(outputName, file);
            },
        .replay = [&](StringRef file) { return commands.replay(file); },
        .onProgress =
            [&](const ReductionState &state, StringRef strategy) {
              progress.update(state, strategy);
            }};
    Expected<ReductionState> state =
        cg::reduce(input, setup, *strategies, hooks);
    progress.clearLine();
    if (!state)
      return state.takeError();
    if (isStream)
      if (Error error = writeOutputFile(outputName, latest))
        return error;
    return conclude(*state);
  }

  Expected<int> conclude(const ReductionState &state) {
    tool.note(progress.summarize(state) +
              (outputName == "-" ? "" : "; the result is in " + outputName));
    warnOfLossyText(tool, state.pipeline);
    if (!flags.json.empty())
      if (Error error = writeOutputFile(flags.json, progress.toJson(state)))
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
  std::vector<std::string> arguments;
  PipelineFlags pipelineFlags;
  ReduceFlags flags;
  MlirOptMainConfig config;
  std::string inputName, outputName;
  /// The pipeline that stood in the command of --tool.
  std::optional<std::string> toolPipeline;
  std::shared_ptr<Runner> runner, reader;
  ReduceProgress progress;
};
} // namespace

int cg::reduceMain(int argc, char **argv, const Tool &tool, StringRef optName) {
  llvm::InitLLVM initialization(argc, argv);
  adoptOrphans();
  ReduceDriver driver(argc, argv, tool, optName);
  Expected<int> status = driver.run();
  waitForOrphans();
  return status ? *status
                : tool.fail(status.takeError(), driver.getErrorStatus());
}
