#include "Blame.h"

#include "Narrowing.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Expected;

/// The fewest differences that bring the symptom to the baseline; none if that
/// has it too.
static std::vector<size_t> findCulprits(Trial &trial, Trial &baseline,
                                        const PipelineDifference &difference,
                                        const Symptom &symptom,
                                        const Finding &finding) {
  auto shows = [&](Trial &other) {
    if (!getSymptomTraits(finding.symptom).isFailure)
      return symptom.lasts(other);
    std::optional<Finding> found = symptom.find(other);
    return found && found->isSameFailure(finding);
  };
  // A finding with a step may be one that passes.
  if (shows(baseline) || (finding.step && !shows(trial)))
    return {};
  return findSmallestSet(
      difference.getEdits().size(), [&](ArrayRef<size_t> chosen) {
        Trial mixed = trial.vary(trial.ir, difference.apply(chosen));
        return shows(mixed);
      });
}

/// The first culprit is the step at fault where there is no other, and else
/// that one's origin.
static void nameCulprit(Trial &trial, const Pipeline &baseline,
                        const PipelineDifference &difference,
                        Verdict &verdict) {
  const auto &edit = difference.getEdits()[verdict.culprits.front()];
  const Step &step = edit.added ? trial.pipeline.steps[*edit.added]
                                : baseline.steps[*edit.removed];
  Finding &finding = *verdict.finding;
  if (!finding.step) {
    finding.step = edit.added.value_or(edit.position);
    finding.pass = step.name;
    finding.isOmission = !edit.added;
    verdict.step = step;
    verdict.isStepLeftOut = !edit.added;
  } else if (!finding.origin && edit.position <= *finding.step &&
             edit.added != finding.step) {
    finding.origin = {edit.position, edit.added
                                         ? "differs from the baseline"
                                         : "of the baseline is left out"};
    verdict.originStep = step;
  }
}

/// A baseline that is right settles a range, if only one of the candidates
/// differs from it.
static void narrowCandidates(const PipelineDifference &difference,
                             Verdict &verdict) {
  Finding &finding = *verdict.finding;
  if (finding.candidates.size() < 2 || verdict.culprits.size() != 1)
    return;
  std::optional<size_t> added =
      difference.getEdits()[verdict.culprits.front()].added;
  if (!added || llvm::is_contained(finding.candidates, *added)) {
    finding.step.reset();
    finding.candidates.clear();
    finding.doubt.clear();
  }
}

static void compareWithBaseline(Trial &trial, const Pipeline &steps,
                                const Symptom &symptom, Verdict &verdict) {
  Trial &baseline = trial.getBaseline(steps);
  PipelineDifference difference(steps, trial.pipeline);
  verdict.comparison = comparePipelines(trial, baseline, difference);
  if (!verdict.finding || verdict.finding->isInInput)
    return;
  verdict.culprits =
      findCulprits(trial, baseline, difference, symptom, *verdict.finding);
  narrowCandidates(difference, verdict);
  if (!verdict.culprits.empty())
    nameCulprit(trial, steps, difference, verdict);
}

/// Finds the rewrite and the lines by which the step brought the symptom.
static void lookIntoStep(Trial &trial, Conditions conditions,
                         Verdict &verdict) {
  Finding &finding = *verdict.finding;
  Outcome::Kind ending = trial.getOutcome().kind;
  bool leavesIR = *finding.step < trial.getHistory().countPassed() ||
                  ending == Outcome::Kind::InvalidIR;
  bool isOpUnknown = finding.place.op.empty() && finding.place.location.empty();
  conditions.baseline.reset();
  conditions.device.clear();
  conditions.dataSet = finding.dataSet;
  if (auto plain =
          llvm::expectedToOptional(parseSymptom(verdict.symptom, conditions));
      plain && trial.canRun() && !finding.needsWholeRun)
    narrowToRewrite(trial, **plain, verdict);
  if (leavesIR && !verdict.change)
    verdict.change =
        findChange(trial.getHistory(), *finding.step, finding.place);
  if (isOpUnknown && verdict.change)
    finding.place = verdict.change->place;
  if (isOpUnknown && verdict.isRewriteAtFault)
    finding.place = {finding.place.function, verdict.rewrite->place.op,
                     verdict.rewrite->place.location};
}

/// Adds what the step at the root of the finding says that it left undone in
/// that function.
static void quoteRemark(History &history, Finding &finding) {
  std::optional<size_t> step =
      finding.origin ? finding.origin->step : finding.step;
  if (!step || getSymptomTraits(finding.symptom).isFailure)
    return;
  StringRef function = StringRef(finding.place.function).rsplit('@').second;
  for (const Message &message : history.getRecord(*step).messages)
    if (message.kind == Message::Kind::Declined &&
        StringRef(message.place.function).rsplit('@').second == function &&
        !StringRef(finding.detail).contains(message.text)) {
      if (finding.origin)
        finding.origin->deed += "\nit says: " + message.text;
      else
        finding.notes.push_back("the step says: " + message.text);
      return;
    }
}

/// A stale analysis or a memory bug may need all steps to run in one pass
/// manager, as they do in a plain compile.
static std::optional<Finding> findInPlainRun(Trial &trial,
                                             const Symptom &symptom) {
  Trial plain = trial.vary(trial.ir, trial.pipeline);
  if (plain.getOutcome().kind == Outcome::Kind::Passed)
    return std::nullopt;
  std::optional<Finding> finding = symptom.find(plain);
  if (finding) {
    finding->needsWholeRun = true;
    finding->notes.emplace_back(
        "it does not show when each step has a pass manager of its own");
  }
  return finding;
}

/// For a symptom that did not show. The steps after one that failed leave no
/// IR, so they cannot fail in another way; anything else they might have
/// brought.
static void doubtAbsence(Trial &trial, Verdict &verdict) {
  History &history = trial.getHistory();
  bool isAboutFailure =
      verdict.symptom.empty() || getSymptomTraits(verdict.symptom).isFailure;
  verdict.scope = trial.scope;
  verdict.doubt = trial.doubt;
  if (isAboutFailure && history.getOutcome().kind != Outcome::Kind::Passed &&
      history.getOutcome().kind != Outcome::Kind::Hang)
    return;
  for (size_t step : llvm::make_first_range(trial.notJudged))
    if (step >= history.countPassed() || history.getRecord(step).hasChanged)
      verdict.candidates.push_back(trial.pipeline.steps[step]);
  if (verdict.doubt.empty() && !trial.notJudged.empty())
    verdict.doubt = llvm::formatv(
        "{0} could not be judged; {1}",
        trial.notJudged.size() == 1
            ? "1 step"
            : std::to_string(trial.notJudged.size()) + " steps",
        trial.advice.empty() ? trial.notJudged.begin()->second : trial.advice);
  if (!verdict.doubt.empty() || !history.getBreak())
    return;
  verdict.doubt = "the log breaks off, and it may come later";
  if (history.getBreak() == LogBreak::Crash &&
      (verdict.symptom.empty() || verdict.symptom == "crash")) {
    verdict.candidates = {trial.pipeline.steps.back()};
    verdict.doubt = "the crash came after " +
                    trial.pipeline.steps.back().describe() +
                    ", or in it on a later function; a log of "
                    "-mlir-print-ir-before-all names the pass";
  }
}

/// For a finding that does not settle on one step.
static void doubtFinding(Trial &trial, Verdict &verdict) {
  Finding &finding = *verdict.finding;
  if (finding.isInInput)
    return;
  if (!verdict.step) {
    finding.doubt = "no step can be named; give a --baseline-pipeline under "
                    "which it does not";
  } else if (finding.step == 0 && !trial.getHistory().getBytes(0) &&
             !getSymptomTraits(finding.symptom).isFailure) {
    finding.candidates = {0};
    finding.doubt =
        "the log does not show the input, which may have had it already";
  }
  if (finding.doubt.empty())
    return;
  verdict.doubt = finding.doubt;
  for (size_t step : finding.candidates)
    verdict.candidates.push_back(trial.pipeline.steps[step]);
  verdict.step.reset();
}

Expected<Verdict> cg::blame(Trial &trial, StringRef text,
                            const Conditions &conditions) {
  Expected<std::unique_ptr<Symptom>> symptom = parseSymptom(text, conditions);
  if (!symptom)
    return symptom.takeError();
  if (trial.getHistory().getOutcome().kind == Outcome::Kind::NotRun)
    return createStringError("the steps cannot be run on the input");

  Verdict verdict;
  verdict.symptom = text;
  verdict.finding = (*symptom)->findFirst(trial);
  if (!verdict.finding && trial.canRun() &&
      trial.getOutcome().kind == Outcome::Kind::Passed &&
      (text.empty() || getSymptomTraits(text).isFailure))
    verdict.finding = findInPlainRun(trial, **symptom);
  if (!verdict.finding && trial.isUndecidable)
    return createStringError(trial.remark);
  verdict.remark = trial.remark;
  if (!verdict.finding && verdict.remark.empty() &&
      getSymptomTraits(text).isFailure && trial.canRun())
    if (auto other = llvm::cantFail(parseSymptom(""))->find(trial);
        other && getSymptomTraits(other->symptom).isFailure)
      verdict.remark = "there is another failure, " + other->describe();
  if (!verdict.finding)
    trial.leaveRestUnjudged();
  for (const auto &[step, reason] : trial.notJudged)
    verdict.notJudged.emplace_back(trial.pipeline.steps[step], reason);

  std::optional<Finding> &finding = verdict.finding;
  if (finding) {
    if (text.empty())
      verdict.symptom = finding->symptom;
    (*symptom)->explain(trial, *finding);
    if (finding->step)
      verdict.step = trial.pipeline.steps[*finding->step];
    if (finding->origin)
      verdict.originStep = trial.pipeline.steps[finding->origin->step];
    quoteRemark(trial.getHistory(), *finding);
  }
  bool isSeenInStep =
      verdict.step && !finding->isOmission && finding->candidates.size() < 2;
  if (conditions.baseline)
    compareWithBaseline(trial, *conditions.baseline, **symptom, verdict);
  if (isSeenInStep)
    lookIntoStep(trial, conditions, verdict);
  if (finding)
    doubtFinding(trial, verdict);
  else
    doubtAbsence(trial, verdict);
  return verdict;
}
