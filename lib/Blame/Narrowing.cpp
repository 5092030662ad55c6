// A greedy driver leaves sound IR after each rewrite. So the step is run again
// with all but its first so many skipped, and that number is bisected.

#include "Narrowing.h"

#include "Pipelines/Resume.h"
#include "Trace/InnerKinds.h"

using namespace mlir;
using namespace cg;
using Kind = Outcome::Kind;

/// Later ops may count on what the rewrites of earlier ones make. So only those
/// of `op` are counted, and the schedule ends there.
static void keepToScheduleOp(const Step &op, RunOptions &options) {
  options.watchesRewritesIn = [&op](ArrayRef<unsigned> number) {
    return !number.empty() && number.drop_front() == ArrayRef(op.inner);
  };
  options.skipsInner = [&op](ArrayRef<unsigned> number) {
    return std::ranges::lexicographical_compare(op.inner, number.drop_front());
  };
}

namespace {
class Narrowing {
public:
  Narrowing(TestCase &test, const Symptom &symptom, Verdict &verdict,
            std::string before, Pipeline step)
      : test(test), symptom(symptom), verdict(verdict),
        finding(*verdict.finding), before(std::move(before)),
        step(std::move(step)) {}

  void run() {
    TestCase all = prepare();
    all.options.listRewrites = true;
    if (finding.symptom == "invalid-ir")
      all.options.verifyAt = finding.place.location;
    Trace &trace = all.getTrace();
    const Outcome &outcome = trace.getOutcome();
    if (outcome.kind == Kind::InvalidIR && outcome.isWithinRewrite) {
      verdict.change = findChange(trace, step.steps.size() - 1, finding.place);
      return name(*outcome.lastRewrite, /*isAtFault=*/true);
    }
    std::vector<Rewrite> greedy;
    llvm::copy_if(trace.getOutcome().rewrites, std::back_inserter(greedy),
                  std::mem_fn(&Rewrite::isGreedy));
    if (greedy.empty() || !bisect(greedy, all))
      nameLastTried(trace.getOutcome().rewrites);
  }

private:
  TestCase prepare(std::optional<size_t> limit = std::nullopt) const {
    TestCase partial = test.vary(before, step);
    partial.options.rewriteLimit = limit;
    if (verdict.innerStep && isScheduleOp(*verdict.innerStep))
      keepToScheduleOp(*verdict.innerStep, partial.options);
    return partial;
  }

  bool shows(TestCase &partial) const {
    partial.getTrace();
    std::optional<Finding> found = symptom.findFirst(partial);
    return found && found->step && !found->isOmission &&
           (finding.symptom != "invalid-ir" || found->isSameFailure(finding));
  }

  static bool isSound(TestCase &partial) {
    return partial.getOutcome().kind == Kind::Passed &&
           partial.notJudged.empty() && !partial.isUndecidable;
  }

  bool bisect(ArrayRef<Rewrite> greedy, TestCase &all) {
    TestCase good = prepare(0);
    if (shows(good)) {
      finding.notes.emplace_back(
          "no greedy pattern is at fault: it shows with all of them skipped");
      isCleared = true;
      return false;
    }
    if (!isSound(good))
      return false;
    std::optional<TestCase> bad;
    size_t low = 0, high = greedy.size();
    while (low + 1 < high) {
      size_t middle = (low + high) / 2;
      TestCase partial = prepare(middle);
      if (shows(partial)) {
        high = middle;
        bad = std::move(partial);
      } else {
        low = middle;
        good = std::move(partial);
      }
    }
    if (!isSound(good) || (!bad && !shows(all)))
      return false;
    const Rewrite &rewrite = greedy[high - 1];
    SharedIR without = good.getTrace().getIR(step.steps.size()),
             with = (bad ? *bad : all).getTrace().getIR(step.steps.size());
    OpSite focus = finding.place.op.empty() ? rewrite.place : finding.place;
    focus.function = finding.place.function;
    if (without && with)
      verdict.change =
          findChange(without.get(), with.get(), focus, /*byLocation=*/true);
    name(rewrite, /*isAtFault=*/true);
    return true;
  }

  /// Of those on the op in question, if there are any.
  void nameLastTried(ArrayRef<Rewrite> rewrites) {
    const Rewrite *last = nullptr;
    auto isThere = [&](const Rewrite &rewrite) {
      return rewrite.place.location == finding.place.location;
    };
    for (const Rewrite &rewrite : rewrites)
      if (!(isCleared && rewrite.isGreedy) &&
          (!last || isThere(rewrite) || !isThere(*last)))
        last = &rewrite;
    if (last)
      name(*last, /*isAtFault=*/false);
  }

  void name(const Rewrite &rewrite, bool isAtFault) {
    verdict.rewrite = rewrite;
    verdict.isRewriteAtFault = isAtFault;
  }

  TestCase &test;
  const Symptom &symptom;
  Verdict &verdict;
  Finding &finding;
  std::string before;
  Pipeline step;
  bool isCleared = false;
};
} // namespace

void cg::narrowToRewrite(TestCase &test, const Symptom &symptom,
                         Verdict &verdict) {
  const Finding &finding = *verdict.finding;
  const Outcome &outcome = test.getOutcome();
  bool endsStep = outcome.step == finding.step && outcome.kind != Kind::Passed;
  if (endsStep && outcome.kind != Kind::InvalidIR) {
    // An error names its own op, and a pattern on another has no part in it.
    if (outcome.kind != Kind::Error || outcome.isWithinRewrite ||
        (outcome.lastRewrite &&
         outcome.lastRewrite->place.op == finding.place.op))
      verdict.rewrite = outcome.lastRewrite;
    // A hang may as well be patterns that undo each other.
    verdict.isRewriteAtFault =
        outcome.isWithinRewrite && outcome.kind != Kind::Hang;
    return;
  }
  if (verdict.innerStep && isLlvmPass(*verdict.innerStep))
    return;
  // A tool takes an inner step by its text, and logs far less for that alone.
  bool takesInner = verdict.innerStep && !verdict.step->pass;
  Trace trace = takesInner ? test.getTrace().expand() : test.getTrace();
  size_t step = takesInner ? *finding.innerStep : *finding.step;
  if (std::optional<std::string> before = trace.getBytes(step))
    Narrowing(test, symptom, verdict, std::move(*before),
              sliceToResume(trace.getPipeline(), step, step + 1))
        .run();
}
