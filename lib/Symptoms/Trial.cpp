#include "Trial.h"

using namespace mlir;
using namespace cg;

Trial::Trial(const Runner &runner, StringRef ir, Pipeline pipeline,
             RunOptions options)
    : ir(ir), pipeline(std::move(pipeline)), options(std::move(options)),
      runner(&runner) {}

Trial::Trial(std::unique_ptr<History> recorded)
    : pipeline(recorded->getPipeline()), history(std::move(recorded)) {}

void Trial::noteCost(const Outcome &ended) {
  seconds = std::max(seconds, ended.seconds);
  peakBytes = std::max(peakBytes, ended.peakBytes);
}

const Outcome &Trial::getOutcome() {
  if (history)
    return history->getOutcome();
  if (!outcome)
    noteCost(outcome.emplace(runner->run(ir, pipeline, options)));
  return *outcome;
}

const Outcome &Trial::getOutcomeWithIR() {
  if (!options.print || !outcome) {
    options.print = options.print.value_or(PrintOptions());
    noteCost(outcome.emplace(runner->run(ir, pipeline, options)));
  }
  return *outcome;
}

History &Trial::getHistory() {
  if (!history) {
    history = runner->observe(ir, pipeline, options);
    noteCost(history->getOutcome());
  }
  return *history;
}

Trial Trial::vary(StringRef otherIR, Pipeline otherSteps) const {
  RunOptions same = options;
  same.expected = nullptr;
  return {*runner, otherIR, std::move(otherSteps), same};
}

Trial &Trial::getBaseline(const Pipeline &steps) {
  if (!baseline)
    baseline = std::make_unique<Trial>(vary(ir, steps));
  return *baseline;
}

Finding Trial::atStep(size_t step, Finding finding) const {
  finding.step = step;
  finding.pass = pipeline.steps[step].name;
  return finding;
}

Finding Trial::atState(size_t state, Finding finding) const {
  finding.isInInput = state == 0;
  return state == 0 ? finding : atStep(state - 1, std::move(finding));
}

Finding Trial::sinceLastJudged(size_t state, Finding finding) {
  for (size_t step : llvm::reverse(llvm::seq(state))) {
    if (step + 1 != state && !notJudged.contains(step))
      break;
    if (getHistory().getRecord(step).hasChanged)
      finding.candidates.insert(finding.candidates.begin(), step);
  }
  if (finding.candidates.size() > 1)
    finding.doubt = "the IR between them could not be judged";
  else
    finding.candidates.clear();
  return atState(state, std::move(finding));
}

Finding Trial::atFailedStep(StringRef symptom) {
  const Outcome &ended = getOutcome();
  Finding finding{.symptom = symptom.str(), .place = {ended.function}};
  return ended.step ? atStep(*ended.step, finding) : finding;
}

void Trial::leaveRestUnjudged() {
  const Outcome &ended = getOutcome();
  if (ended.kind == Outcome::Kind::Passed || !ended.step)
    return;
  for (size_t step = *ended.step; step < pipeline.steps.size(); ++step)
    notJudged[step] = pipeline.steps[*ended.step].describe() + " fails";
}
