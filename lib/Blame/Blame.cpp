#include "Blame.h"

#include "Narrowing.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Expected;

/// The fewest differences that bring the symptom to the baseline; none if that
/// has it too.
static std::vector<size_t> findCulprits(TestCase &test, TestCase &baseline,
                                        const PipelineDifference &difference,
                                        const Symptom &symptom,
                                        const Finding &finding) {
  auto shows = [&](TestCase &other) {
    if (!getSymptomTraits(finding.symptom).isFailure)
      return symptom.lasts(other);
    std::optional<Finding> found = symptom.find(other);
    return found && found->isSameFailure(finding);
  };
  // A finding with a step may be one that passes.
  if (shows(baseline) || (finding.step && !shows(test)))
    return {};
  return findSmallestSet(
      difference.getEdits().size(), [&](ArrayRef<size_t> chosen) {
        TestCase mixed = test.vary(test.ir, difference.apply(chosen));
        return shows(mixed);
      });
}

/// The first culprit is the step at fault where there is no other, and else
/// that one's origin.
static void nameCulprit(TestCase &test, const Pipeline &baseline,
                        const PipelineDifference &difference,
                        Verdict &verdict) {
  const auto &edit = difference.getEdits()[verdict.culprits.front()];
  const Step &step = edit.added ? test.pipeline.steps[*edit.added]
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

static void compareWithBaseline(TestCase &test, const Pipeline &steps,
                                const Symptom &symptom, Verdict &verdict) {
  TestCase &baseline = test.getBaseline(steps);
  PipelineDifference difference(steps, test.pipeline);
  verdict.comparison = comparePipelines(test, baseline, difference);
  if (!verdict.finding || verdict.finding->isInInput)
    return;
  verdict.culprits =
      findCulprits(test, baseline, difference, symptom, *verdict.finding);
  narrowCandidates(difference, verdict);
  if (!verdict.culprits.empty())
    nameCulprit(test, steps, difference, verdict);
}

/// Finds the rewrite and the lines by which the step brought the symptom.
static void lookIntoStep(TestCase &test, Conditions conditions,
                         Verdict &verdict) {
  Finding &finding = *verdict.finding;
  Outcome::Kind ending = test.getOutcome().kind;
  bool leavesIR = *finding.step < test.getTrace().countPassed() ||
                  ending == Outcome::Kind::InvalidIR;
  bool isOpUnknown = finding.place.op.empty() && finding.place.location.empty();
  conditions.baseline.reset();
  conditions.device.clear();
  conditions.dataSet = finding.dataSet;
  if (auto plain =
          llvm::expectedToOptional(parseSymptom(verdict.symptom, conditions));
      plain && test.canRun() && !finding.needsWholeRun)
    narrowToRewrite(test, **plain, verdict);
  if (verdict.innerStep && !verdict.isRewriteAtFault && leavesIR)
    verdict.rewrite.reset();
  if (finding.isInnerStepSure && leavesIR && !verdict.change) {
    Trace inside = test.getTrace().expand();
    verdict.change = findChange(inside, *finding.innerStep, finding.place);
  }
  if (leavesIR && !verdict.change)
    verdict.change = findChange(test.getTrace(), *finding.step, finding.place);
  if (isOpUnknown && verdict.change)
    finding.place = verdict.change->place;
  if (isOpUnknown && verdict.isRewriteAtFault)
    finding.place = {finding.place.function, verdict.rewrite->place.op,
                     verdict.rewrite->place.location};
}

/// Adds what the step at the root of the finding says that it left undone in
/// that function.
static void quoteRemark(Trace &trace, Finding &finding) {
  std::optional<size_t> step =
      finding.origin ? finding.origin->step : finding.step;
  if (!step || getSymptomTraits(finding.symptom).isFailure)
    return;
  StringRef function = StringRef(finding.place.function).rsplit('@').second;
  for (const Message &message : trace.getNode(*step).messages)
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

static void nameInnerSteps(const Trace &trace, Verdict &verdict) {
  auto getInner = [&](std::optional<size_t> index) -> std::optional<Step> {
    Step step = index ? trace.expand().getNode(*index).step : Step();
    return step.inner.empty() ? std::nullopt : std::optional(step);
  };
  const Finding &finding = *verdict.finding;
  if (finding.isInnerStepSure)
    verdict.innerStep = getInner(finding.innerStep);
  if (finding.origin)
    verdict.innerOriginStep = getInner(finding.origin->innerStep);
}

/// A stale analysis or a memory bug may need all steps to run in one pass
/// manager, as they do in a plain compile.
static std::optional<Finding> findInPlainRun(TestCase &test,
                                             const Symptom &symptom) {
  TestCase plain = test.vary(test.ir, test.pipeline);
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
static void doubtAbsence(TestCase &test, Verdict &verdict) {
  Trace &trace = test.getTrace();
  bool isAboutFailure =
      verdict.symptom.empty() || getSymptomTraits(verdict.symptom).isFailure;
  verdict.scope = test.scope;
  verdict.doubt = test.doubt;
  if (isAboutFailure && trace.getOutcome().kind != Outcome::Kind::Passed &&
      trace.getOutcome().kind != Outcome::Kind::Hang)
    return;
  for (size_t step : llvm::make_first_range(test.notJudged))
    if (step >= trace.countPassed() || trace.hasChanged(step))
      verdict.candidates.push_back(test.pipeline.steps[step]);
  if (verdict.doubt.empty() && !test.notJudged.empty())
    verdict.doubt = llvm::formatv(
        "{0} could not be judged; {1}",
        test.notJudged.size() == 1
            ? "1 step"
            : std::to_string(test.notJudged.size()) + " steps",
        test.advice.empty() ? test.notJudged.begin()->second : test.advice);
  if (!verdict.doubt.empty() || !trace.getOutcome().breaksOff)
    return;
  verdict.doubt = "the log breaks off, and it may come later";
  if (trace.getOutcome().breaksOff == Outcome::Break::Crash &&
      (verdict.symptom.empty() || verdict.symptom == "crash")) {
    verdict.candidates = {test.pipeline.steps.back()};
    verdict.doubt = "the crash came after " +
                    test.pipeline.steps.back().describe() +
                    ", or in it on a later function; a log of "
                    "-mlir-print-ir-before-all names the pass";
  }
}

/// For a finding that does not settle on one step.
static void doubtFinding(TestCase &test, Verdict &verdict) {
  Finding &finding = *verdict.finding;
  if (finding.isInInput)
    return;
  if (!verdict.step) {
    finding.doubt = "no step can be named; give a --baseline-pipeline under "
                    "which it does not";
  } else if (finding.step == 0 && !finding.isOmission &&
             test.getTrace().getFirstState() &&
             !getSymptomTraits(finding.symptom).isFailure) {
    finding.candidates = {0};
    finding.doubt =
        "the log does not show the input, which may have had it already";
  }
  if (finding.doubt.empty())
    return;
  verdict.doubt = finding.doubt;
  for (size_t step : finding.candidates)
    verdict.candidates.push_back(test.pipeline.steps[step]);
  verdict.step.reset();
  verdict.innerStep.reset();
}

Expected<Verdict> cg::blame(TestCase &test, StringRef text,
                            const Conditions &conditions) {
  Expected<std::unique_ptr<Symptom>> symptom = parseSymptom(text, conditions);
  if (!symptom)
    return symptom.takeError();
  if (test.getTrace().getOutcome().kind == Outcome::Kind::NotRun)
    return createStringError("the steps cannot be run on the input");

  Verdict verdict;
  verdict.symptom = text;
  verdict.finding = (*symptom)->findFirst(test);
  if (!verdict.finding && test.canRun() &&
      test.getOutcome().kind == Outcome::Kind::Passed &&
      (text.empty() || getSymptomTraits(text).isFailure))
    verdict.finding = findInPlainRun(test, **symptom);
  if (!verdict.finding && test.isUndecidable)
    return createStringError(test.remark);
  verdict.remark = test.remark;
  if (!verdict.finding && verdict.remark.empty() &&
      getSymptomTraits(text).isFailure && test.canRun())
    if (auto other = llvm::cantFail(parseSymptom(""))->find(test);
        other && getSymptomTraits(other->symptom).isFailure)
      verdict.remark = "there is another failure, " + other->describe();
  if (!verdict.finding)
    test.leaveRestUnjudged();
  for (const auto &[step, reason] : test.notJudged)
    verdict.notJudged.emplace_back(test.pipeline.steps[step], reason);

  std::optional<Finding> &finding = verdict.finding;
  if (finding) {
    if (text.empty())
      verdict.symptom = finding->symptom;
    (*symptom)->explain(test, *finding);
    if (finding->step)
      verdict.step = test.pipeline.steps[*finding->step];
    if (finding->origin)
      verdict.originStep = test.pipeline.steps[finding->origin->step];
    nameInnerSteps(test.getTrace(), verdict);
    quoteRemark(test.getTrace(), *finding);
  }
  bool isSeenInStep =
      verdict.step && !finding->isOmission && finding->candidates.size() < 2;
  if (conditions.baseline)
    compareWithBaseline(test, *conditions.baseline, **symptom, verdict);
  if (isSeenInStep)
    lookIntoStep(test, conditions, verdict);
  if (finding)
    doubtFinding(test, verdict);
  else
    doubtAbsence(test, verdict);
  return verdict;
}
