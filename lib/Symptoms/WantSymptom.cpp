#include "WantSymptom.h"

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
    whyUnjudged.clear();
    FailureOr<std::optional<OpSite>> place = look(trace, state);
    if (!trace.showsFunction(state, course.place.function))
      continue;
    if (failed(place) && !whyUnjudged.empty()) {
      course.isKnown = false;
      course.whyBlind = whyUnjudged;
      if (state > 0)
        course.blindSteps.push_back(state - 1);
    }
    if (failed(place))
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

std::optional<Finding> WantSymptom::describe(TestCase &test,
                                             bool needsBaseline) const {
  Course course = follow(test);
  if (test.isUndecidable)
    return std::nullopt;
  if (!course.isWanting()) {
    test.leaveRestUnjudged();
    if (!course.isKnown && !course.whyBlind.empty()) {
      test.doubt = subject + " is unknown, since " + course.whyBlind;
      for (size_t step : course.blindSteps)
        test.notJudged[step] = course.whyBlind;
    } else if (course.came)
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
    if (better.came && !better.lost && better.isKnown) {
      baseline = &other.getTrace();
      maker = *better.came ? other.pipeline.steps[*better.came - 1].name : "";
    } else {
      test.remark = "the baseline pipeline does not give " + wish + " either";
      if (needsBaseline)
        return std::nullopt;
      finding.notes.push_back(test.remark);
    }
  }
  if (!course.whyBlind.empty()) {
    finding.detail = "at the end there is not " + wish;
    finding.doubt = subject + " is unknown before, since " + course.whyBlind;
    finding.candidates = course.blindSteps;
    size_t last = course.blindSteps.empty() ? 0 : course.blindSteps.back() + 1;
    while (!test.getTrace().hasChanged(last))
      ++last;
    finding.candidates.push_back(course.lost.value_or(last));
    llvm::sort(finding.candidates);
    return test.atStep(finding.candidates.back(), finding);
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
  return blameOmission(test, baseline, maker, finding);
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

void WantSymptom::explain(TestCase &test, Finding &finding) const {
  if (!finding.isOmission || !finding.step)
    return;
  Trace &trace = test.getTrace();
  OpSite source = findSource(trace, finding.place.location);
  if (finding.place.op.empty())
    finding.place.op = source.op;
  std::string behind;
  for (const Message &message : trace.getNode(*finding.step).messages)
    if (StringRef(finding.detail).ends_with("; " + message.text))
      behind = message.cause;
  // A log may state anything, so only these are looked for.
  if (behind != "dynamic-shape" && !behind.starts_with("has:"))
    return;
  Conditions there;
  there.data.function = StringRef(finding.place.function).rsplit('@').second;
  auto parsed = expectedToOptional(parseSymptom(behind, there));
  std::optional<Finding> cause = parsed ? (*parsed)->find(test) : std::nullopt;
  if (cause && cause->isInInput)
    finding.notes.push_back("the cause is in the input: " + cause->detail);
  else if (cause && cause->step < finding.step)
    finding.origin = {*cause->step, "is the first after which " + cause->detail,
                      findSource(trace, cause->place.location)};
}
