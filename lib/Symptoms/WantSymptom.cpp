#include "WantSymptom.h"

#include "Dialect/CgDialect.h"
#include "Origins.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

WantSymptom::Course WantSymptom::follow(TestCase &test) const {
  Trace &trace = test.getTrace();
  Course course;
  if (!scope.enter(test))
    return course;
  for (size_t state = 0; state <= trace.countPassed(); ++state) {
    if (state > 0 && !trace.hasChanged(state - 1))
      continue;
    FailureOr<std::optional<OpSite>> place = look(trace, state);
    if (failed(place) || !trace.showsFunction(state, course.place.function))
      continue;
    course.isKnown = true;
    if (*place)
      course = {course.came.value_or(state), std::nullopt, **place, true};
    else if (course.came && !course.lost)
      course.lost = state - 1;
  }
  if (course.lost && isLoweredBy(trace, *course.lost, course.place))
    course.lost.reset();
  // It might have come later.
  if (!course.came && (trace.getOutcome().kind != Outcome::Kind::Passed ||
                       trace.getOutcome().breaksOff))
    course.isKnown = false;
  return course;
}

/// A step passes over a kernel whose strategy is not for it, without a word.
static void noteStrategies(Trace &trace, size_t state, const Scope &scope,
                           Finding &finding) {
  constexpr size_t maxNotes = 4;
  if (SharedIR ir = trace.getIR(state))
    ir->walk([&](Operation *op) {
      Attribute strategy = op->getAttr(CgDialect::strategyAttrName);
      if (strategy && finding.notes.size() < maxNotes &&
          scope.covers(getSymbolPath(op)))
        finding.notes.push_back(
            llvm::formatv("by then {0} has {1}", getSymbolPath(op), strategy));
    });
}

std::optional<Finding> WantSymptom::describe(TestCase &test,
                                             bool needsBaseline) const {
  Course course = follow(test);
  if (test.isUndecidable)
    return std::nullopt;
  if (!course.isWanting()) {
    test.leaveRestUnjudged();
    if (course.came)
      test.remark =
          "there is " + wish +
          (*course.came
               ? " after " + test.pipeline.steps[*course.came - 1].describe()
               : " in the input");
    else if (test.getTrace().getOutcome().breaksOff)
      test.doubt = "the log breaks off, and there may be " + wish + " later";
    else if (test.notJudged.empty())
      test.doubt = "no step's IR tells of " + subject;
    return std::nullopt;
  }
  Finding finding{.symptom = symptom.str(), .place = course.place};
  Trace *baseline = nullptr;
  std::string maker;
  if (conditions.baseline && test.canRun()) {
    TestCase &other = test.getBaseline(*conditions.baseline);
    Course better = follow(other);
    if (better.came && !better.lost) {
      baseline = &other.getTrace();
      maker = *better.came ? other.pipeline.steps[*better.came - 1].name : "";
    } else {
      test.remark = "the baseline pipeline does not give " + wish + " either";
      if (needsBaseline)
        return std::nullopt;
      finding.notes.push_back(test.remark);
    }
  }
  if (course.lost) {
    finding.detail = "there is " + wish + " before this step, and never again";
    finding.signature = "undone";
    return test.atStep(*course.lost, finding);
  }

  finding.isOmission = true;
  finding.detail = "there is never " + wish;
  if (!maker.empty())
    finding.notes.push_back("under the baseline, " + maker + " makes it");
  std::optional<Refusal> refusal =
      findRefusal(test.getTrace(), baseline, scope, subject, maker);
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
    noteStrategies(test.getTrace(), refusal->step, scope, finding);
  }
  return test.atStep(refusal->step, finding);
}

std::optional<Finding> WantSymptom::find(TestCase &test) const {
  return describe(test, /*needsBaseline=*/true);
}

std::optional<Finding> WantSymptom::findFirst(TestCase &test) const {
  return describe(test, /*needsBaseline=*/false);
}

bool WantSymptom::lasts(TestCase &test) const {
  return follow(test).isWanting();
}

/// The symptom that a reason for declining speaks of, or empty.
static std::string getSymptomBehind(StringRef reason) {
  if (reason.contains("dynamic"))
    return "dynamic-shape";
  StringRef op = findQuotedOp(reason);
  return op.empty() ? "" : "has:" + op.str();
}

void WantSymptom::explain(TestCase &test, Finding &finding) const {
  if (!finding.isOmission || !finding.step)
    return;
  Trace &trace = test.getTrace();
  OpSite source = findSource(trace, finding.place.location);
  if (finding.place.op.empty())
    finding.place.op = source.op;
  std::string behind =
      getSymptomBehind(StringRef(finding.detail).split("; ").second);
  if (behind.empty())
    return;
  Conditions there;
  there.data.function = StringRef(finding.place.function).rsplit('@').second;
  std::optional<Finding> cause =
      llvm::cantFail(parseSymptom(behind, there))->find(test);
  if (cause && cause->isInInput)
    finding.notes.push_back("the cause is in the input: " + cause->detail);
  else if (cause && cause->step < finding.step)
    finding.origin = {*cause->step, "is the first after which " + cause->detail,
                      findSource(trace, cause->place.location)};
}
