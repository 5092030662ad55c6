#include "OptDriver.h"

#include "Blame/Strands.h"
#include "CommandLines.h"
#include "Foreign/BinaryFiles.h"
#include "InnerCut.h"
#include "InterpreterFlags.h"
#include "Isolation.h"
#include "LastState.h"
#include "NextCommands.h"
#include "OptRun.h"
#include "OtherRun.h"
#include "StatusLine.h"
#include "StockFeatures.h"
#include "Summary.h"
#include "Support/InputFile.h"
#include "Trace/Message.h"
#include "cg/Driver/RunViewer.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static bool asksForDumps(const OptRequest &request) {
  return llvm::any_of(request.arguments, [](StringRef word) {
    word = word.ltrim('-');
    return word.starts_with("mlir-print-ir-") ||
           word.starts_with("mlir-timing") || word.starts_with("mlir-pass-");
  });
}

static void warnOfIdleFlags(const OptRequest &request) {
  if (asksForDumps(request) && !request.flags.tool.empty())
    request.tool.warn("flags for dumps and timing do not reach the tool");
  for (StringRef name :
       {"mlir-generate-reproducer", "no-implicit-module", "verify-roundtrip"})
    if (!keepArguments(request.arguments, name).empty())
      request.tool.warn("--" + name + " has no effect where the run is traced");
  if (!request.config.shouldVerifyPasses())
    request.tool.warn("where the run is traced, each step is verified");
}

static void listWithInnerSteps(const TraceNode &node, Pipeline &listing) {
  if (node.isPass)
    listing.steps.push_back(node.step);
  for (const TraceNode &inner : node.inner)
    listWithInnerSteps(inner, listing);
}

namespace {
class OptDriver {
public:
  explicit OptDriver(const OptRequest &request)
      : request(request), symptom(request.blame.value_or("")) {}

  Expected<int> run() {
    bool listsRun = request.listSteps && isRereadable(request.inputName) &&
                    request.config.inputSplitMarker().empty();
    if (request.needsTrace() || listsRun)
      return finish([&](raw_ostream &os) { return runTraced(os); });
    if (request.listSteps && !request.config.shouldRunReproducer())
      return finish(
          [&](raw_ostream &os) { return listSteps(request, {}, os); });
    if (Error error = readInputFile(request.inputName).moveInto(file))
      return error;
    auto runHere = [&](const StepListener &listener) {
      return finish([&](raw_ostream &os) {
        return runPieces(request, *file, os, listener);
      });
    };
    if (request.isolates.value_or(request.flags.getTimeout().has_value()))
      return runIsolated(request, file->getBuffer(), runHere);
    return runHere({});
  }

private:
  /// `produce` writes what goes to `-o`, and returns the exit status.
  Expected<int> finish(function_ref<Expected<int>(raw_ostream &)> produce) {
    std::string output;
    llvm::raw_string_ostream os(output);
    bool isFile = request.outputName != "-";
    Expected<int> status =
        produce(isFile ? os : static_cast<raw_ostream &>(llvm::outs()));
    if (status && *status == 0 && isFile && hasOutput)
      if (Error error = writeOutputFile(request.outputName, output))
        return error;
    if (status && (*status == 0 || test || !request.json.empty()))
      if (Error error =
              writeJsonFile(request.flags.json, std::move(request.json)))
        return error;
    return status;
  }

  Expected<int> runTraced(raw_ostream &os) {
    if (!request.listSteps)
      warnOfIdleFlags(request);
    if (Error error = RunSetup::create(request.tool, request.tool.name,
                                       request.config, request.pipelineFlags,
                                       request.flags, /*allowsAnyOp=*/false)
                          .moveInto(setup))
      return error;
    if (Error error = request.isOfOtherRun() ? readOtherRun() : prepareRun())
      return error;
    if (request.listSteps)
      return listSelectedSteps(os);
    if (steersCommand(request))
      return steerCommand(request, *log, selection.slice);
    if (log && request.pipelineFlags.getSliceRequest().hasStop())
      return printDumpsAtStop(os);
    if (Error error = parseSymptom(symptom, selection.conditions).takeError())
      return error;
    if (test->getTrace().getOutcome().kind == Outcome::Kind::NotRun)
      return refuseInput();
    if (Error error =
            checkInnerSteps(test->getTrace().expand(), selection.slice))
      return error;
    Expected<int> status = request.blame ? runBlame() : describeEnd();
    if (!status)
      return status;
    if (Error error = runViewers())
      return error;
    hasOutput = *status == 0 && !request.blame && !log;
    if (!hasOutput)
      return status;
    return writeLastState(request, setup, selection, *test, input.resources,
                          os);
  }

  Limits getLimits(bool isForeign) const {
    if (!request.blame && !request.flags.getTimeout() && !request.listSteps)
      return {};
    return getFirstLimits(symptom, isForeign, request.flags.getTimeout(),
                          std::nullopt);
  }

  Error readOtherRun() {
    Expected<OtherRuns> runs = readOtherRuns(request, setup.makeContext,
                                             getLimits(/*isForeign=*/true));
    if (!runs)
      return runs.takeError();
    log = std::move(runs->own);
    baselineLog = std::move(runs->baseline);
    rerun.tool = log->tool;
    rerun.compiledFile = log->isInputPiped ? "-" : log->input;
    if (log->isInputPiped) {
      if (Error error = readInputFile(log->input).moveInto(file))
        return error;
      rerun.input = file->getBuffer();
    }
    if (const Outcome &outcome = log->trace.getOutcome();
        !request.blame && !log->input.empty() && !steersCommand(request) &&
        (outcome.step || outcome.breaksOff))
      request.tool.note(
          outcome.step ? log->trace.getNode(*outcome.step).step.describe() +
                             " " + describeEnding(outcome.kind).str()
                       : "the compile fails, in none of these steps");
    if (Error error =
            getInterpreterFlags().moveInto(selection.conditions.interpreter))
      return error;
    selection.conditions.device = request.flags.device;
    selection.conditions.dataSet = request.flags.dataSet;
    test.emplace(log->trace);
    selection.conditions.data = getDataFlags();
    selection.conditions.hasTimeout = request.flags.getTimeout().has_value();
    // A log shows only that a step failed.
    if (StringRef rest = symptom; rest.consume_front("invalid-ir"))
      symptom = "error" + rest.str();
    return sliceAndNote(request.tool, test->pipeline,
                        request.pipelineFlags.getSliceRequest())
        .moveInto(selection.slice);
  }

  Error readTracedInput() {
    if (!isBinaryFile(request.inputName))
      return readInputFile(request.inputName).moveInto(file);
    Expected<std::string> text =
        describeBinaries(request.inputName, {}, *setup.makeContext());
    if (text)
      file = llvm::MemoryBuffer::getMemBufferCopy(*text);
    return text.takeError();
  }

  /// Blame takes the pipeline of a reproducer even unasked.
  Error prepareRun() {
    bool isReproducer = request.config.shouldRunReproducer() ||
                        (request.blame && !setup.hasPipelineText());
    StringRef ir;
    if (!request.listSteps || isReproducer || isRereadable(request.inputName)) {
      if (Error error = readTracedInput())
        return error;
      ir = file->getBuffer();
      // That makes a copy, which is dear for a model with its weights.
      if (Error error = isReproducer || ir.contains("external_resources")
                            ? parseRepro(ir).moveInto(input)
                            : Error::success())
        return error;
      rerun = {ir, isReproducer && input.pipeline};
      if (!input.resources.empty())
        ir = input.ir;
      releasePages(*file);
    }
    Repro none;
    Repro &stated = isReproducer ? input : none;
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
    options.inputName =
        request.inputName == "-" ? "<stdin>" : request.inputName;
    options.limits = getLimits(!setup.toolCommand.empty());
    options.isolates = request.isolates.value_or(true);
    options.showsLog =
        !request.listSteps && (!request.blame || asksForDumps(request));
    if (!request.listSteps)
      options.makeInstruments = std::make_unique<StockInstruments>;
    options.tracesLlvm =
        request.listSteps || !request.viewers.empty() ||
        request.pipelineFlags.getSliceRequest().namesInnerStep();
    if (Error error = applyInnerCuts(setup, ir, selection.slice, options))
      return error;
    test.emplace(*setup.reader, ir, selection.slice.selected, options);
    return Error::success();
  }

  int listSelectedSteps(raw_ostream &os) {
    Pipeline listing = selection.slice.selected;
    warnOfLossyText(request.tool, listing);
    // A listing must not replace the file that such a pass writes.
    if (file && !StringRef(listing.getText()).contains("filename=")) {
      const Trace &trace = test->getTrace();
      for (size_t step : llvm::seq(std::exchange(listing.steps, {}).size()))
        listWithInnerSteps(trace.getNode(step), listing);
      if (const Outcome &outcome = trace.getOutcome();
          outcome.kind != Outcome::Kind::Passed)
        request.tool.note((outcome.step
                               ? trace.getNode(*outcome.step).step.describe() +
                                     " " + describeEnding(outcome.kind).str()
                               : "the steps cannot be run on the input") +
                          ", so there may be more inner steps");
    }
    printSteps(listing, os);
    return 0;
  }

  Expected<int> printDumpsAtStop(raw_ostream &os) const {
    bool isAfter =
        request.pipelineFlags.getSliceRequest().stopAfter.has_value();
    if (Error error =
            log->printDumps(selection.slice.end + !isAfter, isAfter, os))
      return error;
    return 0;
  }

  Error refuseInput() {
    const Outcome &outcome = test->getOutcome();
    if (!test->options.showsLog)
      llvm::errs() << outcome.log;
    if (outcome.log.empty() && !outcome.messages.empty())
      return createStringError(outcome.messages.front());
    return createStringError(
        "no step has run: the input is already invalid, or the pipeline is "
        "refused");
  }

  /// Standard output, unless that is for a script.
  llvm::raw_ostream &getTextStream() const {
    bool emits = request.action && !request.action->takesData() &&
                 request.outputName == "-";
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
    std::optional<TestCase> strand;
    Expected<Verdict> verdict =
        log && getSymptomTraits(symptom).executes
            ? blameStrands(log->trace, log->listStrands(), symptom, conditions,
                           strand)
            : blame(*test, symptom, conditions);
    status.clear();
    conditions.showProgress = nullptr;
    if (!verdict)
      return verdict.takeError();
    std::string trouble;
    // What only a device shows has no step, and so no snapshot.
    if (verdict->finding && (!log || verdict->finding->step)) {
      addCaveats(*verdict->finding);
      trouble = toString(prepareReduction(request, setup, rerun,
                                          strand ? *strand : *test, conditions,
                                          *verdict));
    }
    if (baselineLog)
      verdict->comparison = compareRuns(log->trace, baselineLog->trace);
    summary = summarize(*verdict, *test);
    request.json = verdict->toJson();
    getTextStream() << summary->text;
    // A script would go on with whatever that file held before.
    if (!trouble.empty() && !request.snapshotFile.empty())
      return createStringError(trouble);
    if (!trouble.empty())
      request.tool.warn(trouble);
    return static_cast<int>(verdict->getStatus());
  }

  Expected<int> describeEnd() {
    if (const std::optional<Pipeline> &steps = selection.conditions.baseline;
        steps || baselineLog) {
      Comparison comparison =
          baselineLog
              ? compareRuns(log->trace, baselineLog->trace)
              : comparePipelines(*test, test->getBaseline(*steps),
                                 PipelineDifference(*steps, test->pipeline));
      printComparison(comparison, {}, getTextStream());
      request.json["comparison"] = toJson(comparison);
    }
    const Outcome &outcome = test->getOutcome();
    Trace expanded = test->getTrace().expand();
    const std::optional<InnerCut> &stop = selection.slice.innerStop;
    if (!outcome.step || log ||
        (stop && findState(expanded, *stop) <= expanded.countPassed()))
      return 0;
    const Step &step = test->pipeline.steps[*outcome.step],
               &inner = expanded.getNode(expanded.countPassed()).step;
    return request.tool.fail(createStringError(
        step.describe() + " " + describeEnding(outcome.kind) +
        (inner.inner.empty() ? "" : " in its " + inner.describe()) +
        (outcome.function.empty() ? "" : " in " + outcome.function) +
        resumeHint + "\n  " + getResumeCommand(request, rerun, step)));
  }

  Error runViewers() {
    ObservedRun run{test->getTrace(),
                    log ? getSourceName(request) : test->options.inputName,
                    summary,
                    [&](const Step &step) {
                      return getResumeCommand(request, rerun, step);
                    },
                    request.json};
    for (RunViewer *viewer : request.viewers)
      if (Error error = viewer->view(run, getTextStream()))
        return error;
    return Error::success();
  }

  const OptRequest &request;
  std::string symptom;
  std::unique_ptr<llvm::MemoryBuffer> file;
  /// Blame, for one, leaves `-o` alone.
  bool hasOutput = true;

  // The rest is for a traced run.
  RunSetup setup;
  Repro input;
  Rerun rerun;
  std::optional<Log> log, baselineLog;
  RunSetup::Selection selection;
  std::optional<TestCase> test;
  std::optional<BlameSummary> summary;
};
} // namespace

Expected<int> cg::runOpt(const OptRequest &request) {
  return OptDriver(request).run();
}
