#include "TestCase.h"

using namespace mlir;
using namespace cg;

TestCase::TestCase(const Runner &runner, StringRef ir, Pipeline pipeline,
                   RunOptions options)
    : ir(ir), pipeline(std::move(pipeline)), options(std::move(options)),
      runner(&runner) {}

TestCase::TestCase(Trace recorded)
    : pipeline(recorded.getPipeline()), trace(std::move(recorded)) {}

void TestCase::noteCost(const Outcome &ended) {
  seconds = std::max(seconds, ended.seconds);
  peakBytes = std::max(peakBytes, ended.peakBytes);
}

const Outcome &TestCase::getOutcome() {
  if (trace)
    return trace->getOutcome();
  if (!outcome)
    noteCost(outcome.emplace(runner->run(ir, pipeline, options)));
  return *outcome;
}

const Outcome &TestCase::getOutcomeWithIR() {
  if (!options.print || !outcome) {
    options.print = options.print.value_or(PrintOptions());
    noteCost(outcome.emplace(runner->run(ir, pipeline, options)));
  }
  return *outcome;
}

Trace &TestCase::getTrace() {
  if (!trace) {
    trace = runner->trace(ir, pipeline, options);
    noteCost(trace->getOutcome());
  }
  return *trace;
}

Trace &TestCase::getTraceWithLlvm() {
  if (!canRun() || std::exchange(options.tracesLlvm, true))
    return getTrace();
  TestCase again = vary(ir, pipeline);
  // A failure need not come each time.
  const Outcome &first = getTrace().getOutcome(),
                &second = again.getTrace().getOutcome();
  if (first.kind == second.kind && first.step == second.step)
    trace = std::move(again.trace);
  return *trace;
}

TestCase TestCase::expand(size_t begin, size_t end) {
  TestCase inside(getTrace().expand(begin, end));
  inside.ir = ir;
  inside.options = options;
  inside.whole = &*trace;
  return inside;
}

TestCase TestCase::vary(StringRef otherIR, Pipeline otherSteps) const {
  RunOptions same = options;
  same.expected = nullptr;
  same.isolates = true;
  same.showsLog = false;
  same.makeInstruments = nullptr;
  return {*runner, otherIR, std::move(otherSteps), same};
}

TestCase &TestCase::getBaseline(const Pipeline &steps) {
  if (!baseline)
    baseline = std::make_unique<TestCase>(vary(ir, steps));
  return *baseline;
}

Finding TestCase::atStep(size_t step, Finding finding) const {
  finding.step = step;
  finding.pass = pipeline.steps[step].name;
  return finding;
}

Finding TestCase::atState(size_t state, Finding finding) const {
  finding.isInInput = state == 0;
  return state == 0 ? finding : atStep(state - 1, std::move(finding));
}

Finding TestCase::sinceLastJudged(size_t state, Finding finding) {
  for (size_t step : llvm::reverse(llvm::seq(state))) {
    if (step + 1 != state && !notJudged.contains(step))
      break;
    if (getTrace().hasChanged(step))
      finding.candidates.insert(finding.candidates.begin(), step);
  }
  if (finding.candidates.size() > 1)
    finding.doubt = "the IR between them could not be judged";
  else
    finding.candidates.clear();
  return atState(state, std::move(finding));
}

Finding TestCase::atFailedStep(StringRef symptom) {
  const Outcome &ended = getOutcome();
  Finding finding{.symptom = symptom.str(), .place = {ended.function}};
  return ended.step ? atStep(*ended.step, finding) : finding;
}

void TestCase::leaveRestUnjudged() {
  const Outcome &ended = getOutcome();
  if (ended.kind == Outcome::Kind::Passed || !ended.step)
    return;
  for (size_t step = *ended.step; step < pipeline.steps.size(); ++step)
    notJudged[step] = pipeline.steps[*ended.step].describe() + " fails";
}
