// A symptom, followed into the passes that steps run themselves.

#include "Support/Walk.h"
#include "Symptoms.h"
#include "Llvm/Objects.h"

using namespace mlir;
using namespace cg;

/// The index in `test` of the step that holds this one of `inside`.
static size_t findOuterStep(const TestCase &test, const TestCase &inside,
                            size_t step) {
  return llvm::find_if(test.pipeline.steps,
                       [&](const Step &outer) {
                         return outer.number ==
                                inside.pipeline.steps[step].number;
                       }) -
         test.pipeline.steps.begin();
}

/// Whether the step has made binaries, or has failed where it could have.
static bool mayRunLlvm(const Trace &trace, size_t step) {
  SharedIR before = trace.getIR(step);
  if (!before || !trace.getNode(step).step.pass)
    return false;
  if (step < trace.countPassed())
    return collectBinaries(trace.getIR(step + 1).get()).size() >
           collectBinaries(before.get()).size();
  return anyOp(before.get(), [](Operation *op) {
    return op->getName().getStringRef() == "llvm.func" &&
           isa<gpu::GPUModuleOp>(op->getParentOp());
  });
}

namespace {
class InnerSteps final : public Symptom {
public:
  InnerSteps(std::unique_ptr<Symptom> symptom, SymptomTraits traits,
             bool hasBaseline)
      : symptom(std::move(symptom)), traits(traits),
        // A baseline is compared step by step.
        isSeenInStates(!traits.isFailure && !traits.executes &&
                       !(traits.isRelative && hasBaseline)) {}

  std::optional<Finding> find(TestCase &test) const override {
    return search(test, &Symptom::find, isSeenInStates && !traits.namesCommand);
  }

  std::optional<Finding> findFirst(TestCase &test) const override {
    return search(test, &Symptom::findFirst, isSeenInStates);
  }

  bool lasts(TestCase &test) const override {
    bool looksInside =
        isSeenInStates && traits.isRelative && test.getTrace().hasInnerSteps();
    if (!looksInside)
      return symptom->lasts(test);
    TestCase inside = test.expand();
    return symptom->lasts(inside);
  }

  void explain(TestCase &test, Finding &finding) const override {
    openLlvm(test, finding);
    Finding outer = finding;
    if (!finding.innerStep)
      symptom->explain(test, finding);
    if (!outer.step || !test.getTrace().hasInnerSteps())
      return;
    if (outer.innerStep)
      explainInside(test, *outer.innerStep, finding);
    else if (traits.isFailure && test.getOutcome().step == outer.step)
      explainFailure(test, std::move(outer), finding);
    else if (traits.executes && !traits.isTimed && !outer.needsWholeRun)
      narrowInside(test, finding);
  }

  ObservedValues observeValues(Operation *root) const override {
    return symptom->observeValues(root);
  }

private:
  using Search = std::optional<Finding> (Symptom::*)(TestCase &) const;

  /// LLVM's passes leave hundreds of states, so they are traced only once their
  /// step is known to be at fault.
  void openLlvm(TestCase &test, Finding &finding) const {
    if (!finding.step || finding.needsWholeRun || finding.isOmission ||
        traits.isTimed || test.options.tracesLlvm || !test.canRun() ||
        !mayRunLlvm(test.getTrace(), *finding.step))
      return;
    test.getTraceWithLlvm();
    if (isSeenInStates)
      finding = findFirst(test).value_or(finding);
  }

  std::optional<Finding> search(TestCase &test, Search how,
                                bool looksInside) const {
    if (!looksInside || !test.getTrace().hasInnerSteps())
      return (*symptom.*how)(test);
    TestCase inside = test.expand();
    std::optional<Finding> finding = (*symptom.*how)(inside);
    std::tie(test.remark, test.isUndecidable, test.doubt, test.advice) =
        std::tie(inside.remark, inside.isUndecidable, inside.doubt,
                 inside.advice);
    for (const auto &[step, reason] : inside.notJudged)
      test.notJudged.try_emplace(findOuterStep(test, inside, step), reason);
    if (finding)
      moveOut(test, inside, /*offset=*/0, *finding);
    return finding;
  }

  /// Takes a finding from the steps of `inside`, of which the first has the
  /// index `offset` among all inner steps, to those of `test`.
  static void moveOut(TestCase &test, const TestCase &inside, size_t offset,
                      Finding &finding) {
    if (std::optional<Cause> &origin = finding.origin) {
      origin->innerStep = offset + origin->step;
      origin->step = findOuterStep(test, inside, origin->step);
    }
    if (!finding.step)
      return;
    std::vector<size_t> inner = std::exchange(finding.candidates, {});
    for (size_t step : inner)
      finding.candidates.push_back(findOuterStep(test, inside, step));
    finding.candidates.erase(llvm::unique(finding.candidates),
                             finding.candidates.end());
    // Then the step is known, though not which part of it.
    if (inner.size() > 1 && finding.candidates.size() == 1) {
      finding.notes.push_back(
          llvm::formatv("within the step, it may be from {0} to {1}, but {2}",
                        inside.pipeline.steps[inner.front()].describe(),
                        inside.pipeline.steps[inner.back()].describe(),
                        std::exchange(finding.doubt, "")));
      finding.candidates.clear();
    }
    finding.innerStep = offset + *finding.step;
    finding.isInnerStepSure = inner.empty();
    finding = test.atStep(findOuterStep(test, inside, *finding.step), finding);
  }

  void explainInside(TestCase &test, size_t step, Finding &finding) const {
    TestCase inside = test.expand();
    Finding explained = finding;
    explained.step = step;
    if (explained.origin)
      explained.origin->step = explained.origin->innerStep.value_or(0);
    explained.candidates.clear();
    symptom->explain(inside, explained);
    moveOut(test, inside, /*offset=*/0, explained);
    explained.candidates = finding.candidates;
    explained.isInnerStepSure = finding.isInnerStepSure;
    finding = std::move(explained);
  }

  /// `plain` is `finding` before it was explained.
  void explainFailure(TestCase &test, Finding plain, Finding &finding) const {
    Trace inside = test.getTrace().expand();
    size_t step = *inside.getOutcome().step;
    // A step may bear the failure of a pass, and then fail by itself.
    if (inside.getOutcome().kind == Outcome::Kind::Error &&
        llvm::none_of(inside.getNode(step).messages,
                      [&](const Message &said) {
                        return StringRef(said.text).starts_with(plain.detail);
                      }) &&
        !inside.getOutcome().messages.empty())
      return;
    plain.isInnerStepSure = true;
    explainInside(test, step, plain);
    // The op at which a pass crashed is known in the outer step's input.
    if (plain.place.op.empty() && !finding.place.op.empty())
      std::tie(finding.innerStep, finding.isInnerStepSure) =
          std::pair(plain.innerStep, true);
    else
      finding = std::move(plain);
  }

  /// A state within a step need not be right, so only the guilty one is opened.
  void narrowInside(TestCase &test, Finding &finding) const {
    size_t step = *finding.step;
    if (test.getTrace().getNode(step).inner.empty())
      return;
    TestCase inside = test.expand(step, step + 1);
    std::optional<Finding> found = symptom->findFirst(inside);
    if (!found || !found->step)
      return;
    symptom->explain(inside, *found);
    moveOut(test, inside,
            test.getTrace().expand(0, step).getPipeline().steps.size(), *found);
    found->needsWholeRun = false;
    finding = std::move(*found);
  }

  std::unique_ptr<Symptom> symptom;
  SymptomTraits traits;
  bool isSeenInStates;
};
} // namespace

std::unique_ptr<Symptom>
symptoms::followInside(std::unique_ptr<Symptom> symptom, SymptomTraits traits,
                       const Conditions &conditions) {
  return std::make_unique<InnerSteps>(std::move(symptom), traits,
                                      conditions.baseline.has_value());
}
