#include "WantSymptom.h"

#include "Dialect/CgDialect.h"
#include "Origins.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

WantSymptom::Course WantSymptom::follow(Trial &trial) const {
  History &history = trial.getHistory();
  Course course;
  if (!scope.enter(trial))
    return course;
  for (size_t state = 0; state <= history.countPassed(); ++state) {
    if (state > 0 && !history.getRecord(state - 1).hasChanged)
      continue;
    FailureOr<std::optional<OpSite>> place = look(history, state);
    if (failed(place) || !history.showsFunction(state, course.place.function))
      continue;
    course.isKnown = true;
    if (*place)
      course = {course.came.value_or(state), std::nullopt, **place, true};
    else if (course.came && !course.lost)
      course.lost = state - 1;
  }
  if (course.lost && isLoweredBy(history, *course.lost, course.place))
    course.lost.reset();
  // It might have come later.
  if (!course.came && (history.getOutcome().kind != Outcome::Kind::Passed ||
                       history.getBreak()))
    course.isKnown = false;
  return course;
}

/// A step passes over a kernel whose strategy is not for it, without a word.
static void noteStrategies(History &history, size_t state, const Scope &scope,
                           Finding &finding) {
  constexpr size_t maxNotes = 4;
  if (SharedIR ir = history.getIR(state))
    ir->walk([&](Operation *op) {
      Attribute strategy = op->getAttr(CgDialect::strategyAttrName);
      if (strategy && finding.notes.size() < maxNotes &&
          scope.covers(getSymbolPath(op)))
        finding.notes.push_back(
            llvm::formatv("by then {0} has {1}", getSymbolPath(op), strategy));
    });
}

std::optional<Finding> WantSymptom::describe(Trial &trial,
                                             bool needsBaseline) const {
  Course course = follow(trial);
  if (trial.isUndecidable)
    return std::nullopt;
  if (!course.isWanting()) {
    trial.leaveRestUnjudged();
    if (course.came)
      trial.remark =
          "there is " + wish +
          (*course.came
               ? " after " + trial.pipeline.steps[*course.came - 1].describe()
               : " in the input");
    else if (trial.getHistory().getBreak())
      trial.doubt = "the log breaks off, and there may be " + wish + " later";
    else if (trial.notJudged.empty())
      trial.doubt = "no step's IR tells of " + subject;
    return std::nullopt;
  }
  Finding finding{.symptom = symptom.str(), .place = course.place};
  History *baseline = nullptr;
  std::string maker;
  if (conditions.baseline && trial.canRun()) {
    Trial &other = trial.getBaseline(*conditions.baseline);
    Course better = follow(other);
    if (better.came && !better.lost) {
      baseline = &other.getHistory();
      maker = *better.came ? other.pipeline.steps[*better.came - 1].name : "";
    } else {
      trial.remark = "the baseline pipeline does not give " + wish + " either";
      if (needsBaseline)
        return std::nullopt;
      finding.notes.push_back(trial.remark);
    }
  }
  if (course.lost) {
    finding.detail = "there is " + wish + " before this step, and never again";
    finding.signature = "undone";
    return trial.atStep(*course.lost, finding);
  }

  finding.isOmission = true;
  finding.detail = "there is never " + wish;
  if (!maker.empty())
    finding.notes.push_back("under the baseline, " + maker + " makes it");
  std::optional<Refusal> refusal =
      findRefusal(trial.getHistory(), baseline, scope, subject, maker);
  if (!refusal)
    return finding;
  if (refusal->remark) {
    finding.place = refusal->remark->place;
    finding.detail += "; " + refusal->remark->text;
    finding.signature = normalizeMessage(refusal->remark->text, "");
  } else {
    finding.notes.emplace_back(maker.empty() ? "no step gives a reason"
                                             : "the step gives no reason");
    if (maker.empty()) {
      finding.candidates = {refusal->step};
      finding.doubt = "that is a guess from its name or its dialects; a "
                      "--baseline-pipeline that gives " +
                      wish + " would decide it";
    }
    noteStrategies(trial.getHistory(), refusal->step, scope, finding);
  }
  return trial.atStep(refusal->step, finding);
}

std::optional<Finding> WantSymptom::find(Trial &trial) const {
  return describe(trial, /*needsBaseline=*/true);
}

std::optional<Finding> WantSymptom::findFirst(Trial &trial) const {
  return describe(trial, /*needsBaseline=*/false);
}

bool WantSymptom::lasts(Trial &trial) const {
  return follow(trial).isWanting();
}

/// The symptom that a reason for declining speaks of, or empty.
static std::string getSymptomBehind(StringRef reason) {
  if (reason.contains("dynamic"))
    return "dynamic-shape";
  StringRef op = findQuotedOp(reason);
  return op.empty() ? "" : "has:" + op.str();
}

void WantSymptom::explain(Trial &trial, Finding &finding) const {
  if (!finding.isOmission || !finding.step)
    return;
  History &history = trial.getHistory();
  OpSite source = findSource(history, finding.place.location);
  if (finding.place.op.empty())
    finding.place.op = source.op;
  std::string behind =
      getSymptomBehind(StringRef(finding.detail).split("; ").second);
  if (behind.empty())
    return;
  Conditions there;
  there.data.function = StringRef(finding.place.function).rsplit('@').second;
  std::optional<Finding> cause =
      llvm::cantFail(parseSymptom(behind, there))->find(trial);
  if (cause && cause->isInInput)
    finding.notes.push_back("the cause is in the input: " + cause->detail);
  else if (cause && cause->step < finding.step)
    finding.origin = {*cause->step, "is the first after which " + cause->detail,
                      findSource(history, cause->place.location)};
}
