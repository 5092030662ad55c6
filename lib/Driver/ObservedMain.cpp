#include "ObservedMain.h"

#include "CommandLines.h"
#include "NextCommands.h"
#include "StatusLine.h"
#include "StockFeatures.h"
#include "Trace/RecordedRun.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

bool ObservedRequest::isWanted() const {
  return blame || !viewers.empty() || flags.tool.getNumOccurrences() ||
         flags.baseline.getNumOccurrences() ||
         (flags.getTimeout() && !recorded);
}

static Error checkObservedRequest(const ObservedRequest &request) {
  const OptRequest &opt = request.opt;
  if (!opt.config.inputSplitMarker().empty() ||
      opt.config.shouldVerifyDiagnostics())
    return createStringError(
        "--split-input-file and --verify-diagnostics go only with a plain run");
  if (request.blame && (opt.action || opt.listSteps))
    return createStringError(
        "--blame and " + (opt.action ? opt.action->getFlag() : "--list-steps") +
        " exclude each other");
  if (!request.flags.tool.empty() && opt.config.shouldEmitBytecode())
    return createStringError("--tool and --emit-bytecode exclude each other");
  if (!request.recorded)
    return Error::success();
  if (opt.inputName != "-" || opt.pipelineFlags.getText() || opt.action ||
      !request.flags.tool.empty() || !request.flags.baseline.empty() ||
      !opt.pipelineFlags.getSliceRequest().isWhole())
    return createStringError(request.recorded->getFlag() +
                             " shows the whole run as it was; give no input, "
                             "pipeline, tool or step");
  if (request.blame == "hang" ||
      getSymptomTraits(request.blame.value_or("")).executes)
    return createStringError(
        "the symptom '" + *request.blame +
        "' needs a run of the whole program, which a log does not hold");
  return Error::success();
}

static void warnOfIdleFlags(const OptRequest &opt) {
  for (StringRef name :
       {"mlir-generate-reproducer", "mlir-pass-pipeline-crash-reproducer",
        "mlir-pass-statistics", "mlir-print-ir-after",
        "mlir-print-ir-after-all", "mlir-print-ir-after-failure",
        "mlir-print-ir-before", "mlir-print-ir-before-all", "mlir-timing",
        "no-implicit-module", "verify-roundtrip"})
    if (!keepArguments(opt.arguments, name).empty())
      opt.tool.warn("--" + name +
                    " has no effect where the steps run in a child process");
  if (!opt.config.shouldVerifyPasses())
    opt.tool.warn("where the steps run in a child process, each is verified");
}

static BlameSummary summarize(const Verdict &verdict, const Trial &trial) {
  BlameSummary summary;
  llvm::raw_string_ostream os(summary.text);
  verdict.print(os);
  if (const std::optional<Finding> &finding = verdict.finding) {
    summary.place = finding->place;
    if (verdict.step && finding->step < trial.pipeline.steps.size())
      summary.step = finding->step;
    if (finding->origin)
      summary.originStep = finding->origin->step;
  }
  llvm::append_range(summary.notJudged,
                     llvm::make_first_range(trial.notJudged));
  return summary;
}

namespace {
class ObservedDriver {
public:
  ObservedDriver(const ObservedRequest &request, RunSetup setup)
      : request(request), opt(request.opt), setup(std::move(setup)),
        symptom(request.blame.value_or("")) {}

  Expected<int> run() {
    if (Error error = request.recorded ? readLog() : readInputAndSteps())
      return error;
    if (opt.listSteps)
      return listSelectedSteps();
    if (Error error = parseSymptom(symptom, selection.conditions).takeError())
      return error;
    if (trial->getHistory().getOutcome().kind == Outcome::Kind::NotRun)
      return refuseInput();
    Expected<int> status = request.blame ? runBlame() : runPlain();
    if (!status)
      return status;
    if (Error error = runViewers())
      return error;
    if (*status == 0 && !request.blame)
      status = writeResult();
    if (!status)
      return status;
    if (Error error = writeJsonFile(request.flags.json, std::move(opt.json)))
      return error;
    return status;
  }

private:
  Error readLog() {
    auto history = observeRecordedRun(*request.recorded, setup.makeContext,
                                      opt.tool.importer);
    if (!history)
      return history.takeError();
    trial.emplace(std::move(*history));
    selection.conditions.data = getDataFlags();
    // A log shows only that a step failed.
    if (StringRef rest = symptom; rest.consume_front("invalid-ir"))
      symptom = "error" + rest.str();
    return Error::success();
  }

  /// Blame takes the pipeline of a reproducer even unasked.
  Error readInputAndSteps() {
    bool isReproducer = opt.config.shouldRunReproducer() ||
                        (request.blame && !setup.hasPipelineText());
    if (!opt.listSteps || isReproducer) {
      if (Error error = readInputFile(opt.inputName).moveInto(file))
        return error;
      if (Error error = parseRepro(file->getBuffer()).moveInto(input))
        return error;
      rerun = {file->getBuffer(), isReproducer && input.pipeline};
    }
    Repro stated = isReproducer ? input : Repro();
    if (!request.blame)
      stated.baseline.reset();
    if (SymptomTraits own = getSymptomTraits(stated.symptom);
        symptom.empty() && request.blame && !own.namesCommand && !own.isFailure)
      symptom = stated.symptom;
    if (Error error = setup.select(stated).moveInto(selection))
      return error;
    if (request.blame && selection.slice.selected.steps.empty())
      return createStringError("there are no steps to blame; give "
                               "--pass-pipeline, a reproducer or --from-log");
    RunOptions options;
    options.inputName = opt.inputName == "-" ? "<stdin>" : opt.inputName;
    if (request.blame || request.flags.getTimeout())
      options.limits = getFirstLimits(symptom, !setup.toolCommand.empty(),
                                      request.flags.getTimeout(), std::nullopt);
    trial.emplace(*setup.reader, input.ir, selection.slice.selected, options);
    return Error::success();
  }

  Expected<int> listSelectedSteps() const {
    std::string text;
    llvm::raw_string_ostream os(text);
    printSteps(trial->pipeline, os);
    if (Error error = writeOutputFile(request.outputName, text))
      return error;
    return 0;
  }

  Error refuseInput() {
    const Outcome &outcome = trial->getOutcome();
    llvm::errs() << outcome.log;
    if (outcome.log.empty() && !outcome.messages.empty())
      return createStringError(outcome.messages.front());
    return createStringError(
        "no step has run: the input is already invalid, or the pipeline is "
        "refused");
  }

  /// Standard output, unless that is for a script.
  llvm::raw_ostream &getTextStream() const {
    bool emits =
        opt.action && !opt.action->takesData() && request.outputName == "-";
    return emits || request.flags.json == "-" ? llvm::errs() : llvm::outs();
  }

  /// What a finding owes to the command line.
  void addCaveats(Finding &finding) const {
    if (finding.isOmission && !selection.slice.remaining.steps.empty() &&
        !selection.conditions.baseline)
      finding.notes.emplace_back(
          "the steps after the stop, which may make it, were not run");
  }

  Expected<int> runBlame() {
    StatusLine status;
    Conditions conditions = selection.conditions;
    conditions.showProgress = [&](const std::string &text) {
      status.show(text);
    };
    Expected<Verdict> verdict = blame(*trial, symptom, conditions);
    status.clear();
    if (!verdict)
      return verdict.takeError();
    std::string trouble;
    if (verdict->finding) {
      addCaveats(*verdict->finding);
      trouble = toString(prepareReduction(request, setup, rerun, *trial,
                                          selection.conditions, *verdict));
    }
    summary = summarize(*verdict, *trial);
    opt.json = verdict->toJson();
    getTextStream() << summary->text;
    // A script would go on with whatever that file held before.
    if (!trouble.empty() && !opt.snapshotFile.empty())
      return createStringError(trouble);
    if (!trouble.empty())
      opt.tool.warn(trouble);
    return static_cast<int>(verdict->getStatus());
  }

  Expected<int> runPlain() {
    const Outcome &outcome = trial->getOutcome();
    if (!request.recorded)
      llvm::errs() << outcome.log;
    if (const std::optional<Pipeline> &steps = selection.conditions.baseline) {
      Comparison comparison =
          comparePipelines(*trial, trial->getBaseline(*steps),
                           PipelineDifference(*steps, trial->pipeline));
      printComparison(comparison, {}, getTextStream());
      opt.json["comparison"] = toJson(comparison);
    }
    if (outcome.kind == Outcome::Kind::Passed || request.recorded)
      return 0;
    const Step &step = trial->pipeline.steps[outcome.step.value_or(0)];
    return opt.tool.fail(createStringError(
        step.describe() + " " + describeEnding(outcome.kind) +
        (outcome.function.empty() ? "" : " in " + outcome.function) +
        resumeHint + "\n  " + getResumeCommand(request, rerun, step)));
  }

  Error runViewers() {
    ObservedRun run{trial->getHistory(),
                    request.recorded ? request.recorded->getName()
                                     : trial->options.inputName,
                    summary,
                    [&](size_t step) {
                      return getResumeCommand(request, rerun,
                                              trial->pipeline.steps[step]);
                    },
                    opt.json};
    for (RunViewer *viewer : request.viewers)
      if (Error error = viewer->view(run, getTextStream()))
        return error;
    return Error::success();
  }

  /// Does with the last IR what a plain run does.
  Expected<int> writeResult() {
    History &history = trial->getHistory();
    size_t last = history.countPassed();
    if (!opt.snapshotFile.empty())
      if (Error error = writeSnapshotOf(
              history, last, selection.slice.remaining, opt.snapshotFile))
        return error;
    bool isOutputTaken =
        selection.conditions.baseline || !request.viewers.empty();
    if (request.recorded ||
        (isOutputTaken && request.outputName == "-" && !opt.action))
      return 0;
    Expected<std::string> output = opt.action || setup.toolCommand.empty()
                                       ? finishHere(history.getIR(last))
                                       : finishInTool(history, last);
    if (!output)
      return output.takeError();
    if (actionStatus == 0 || request.outputName == "-")
      if (Error error = writeOutputFile(request.outputName, *output))
        return error;
    return actionStatus;
  }

  /// Those that no dialect owns pass through, as in a plain run.
  std::unique_ptr<FallbackAsmResourceMap> readForeignResources() const {
    std::unique_ptr<MLIRContext> context = setup.makeContext();
    ScopedDiagnosticHandler silence(context.get(), [](Diagnostic &) {});
    FailureOr<Input> read =
        readInput(makeSources("{-#" + input.resources + "#-}"), *context, {});
    return succeeded(read) ? std::move(read->resources)
                           : std::make_unique<FallbackAsmResourceMap>();
  }

  Expected<std::string> finishHere(const SharedIR &root) {
    if (!root)
      return createStringError("what the steps leave cannot be read here");
    llvm::SourceMgr sources;
    SourceMgrDiagnosticHandler printer(sources, root->getContext());
    std::string output;
    llvm::raw_string_ostream os(output);
    Input result{root->clone(), {}, readForeignResources()};
    actionStatus = opt.action ? opt.action->run(*result.root, os, opt.json)
                              : failed(printOutput(result, opt.config, os));
    return output;
  }

  static Expected<std::string> finishInTool(History &history, size_t state) {
    OpPrintingFlags flags;
    std::optional<std::string> text =
        history.getText(state, {.generic = flags.shouldPrintGenericOpForm(),
                                .locations = flags.shouldPrintDebugInfo()});
    if (!text)
      return createStringError("the tool cannot print what the steps leave");
    return *text;
  }

  const ObservedRequest &request;
  const OptRequest &opt;
  RunSetup setup;
  std::string symptom;
  std::unique_ptr<llvm::MemoryBuffer> file;
  Repro input;
  Rerun rerun;
  RunSetup::Selection selection;
  std::optional<Trial> trial;
  std::optional<BlameSummary> summary;
  int actionStatus = 0;
};
} // namespace

static Expected<int> tryObserved(const ObservedRequest &request) {
  const OptRequest &opt = request.opt;
  if (Error error = checkObservedRequest(request))
    return error;
  warnOfIdleFlags(opt);
  Expected<RunSetup> setup =
      RunSetup::create(opt.tool, opt.tool.name, opt.config, opt.pipelineFlags,
                       request.flags, /*allowsAnyOp=*/false);
  if (!setup)
    return setup.takeError();
  return ObservedDriver(request, std::move(*setup)).run();
}

int cg::runObserved(const ObservedRequest &request) {
  Expected<int> status = tryObserved(request);
  llvm::outs().flush();
  return status ? *status
                : request.opt.tool.fail(status.takeError(),
                                        request.blame ? troubleStatus : 1);
}
