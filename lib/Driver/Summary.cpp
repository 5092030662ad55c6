#include "Summary.h"

using namespace mlir;
using namespace cg;

static size_t countLeaves(const TraceNode &node) {
  size_t count = node.inner.empty();
  for (const TraceNode &inner : node.inner)
    count += countLeaves(inner);
  return count;
}

BlameSummary cg::summarize(const Verdict &verdict, TestCase &test) {
  BlameSummary summary;
  llvm::raw_string_ostream os(summary.text);
  verdict.print(os);
  // The steps of a run that is not ours have no inner ones, and its finding may
  // be from a strand.
  if (!test.canRun()) {
    summary.place = verdict.finding.value_or(Finding()).place;
    for (auto [index, step] : {std::pair(&summary.step, &verdict.step),
                               {&summary.originStep, &verdict.originStep}})
      if (*step)
        *index = (*step)->number - 1;
    for (const Step &step : llvm::make_first_range(verdict.notJudged))
      summary.notJudged.push_back(step.number - 1);
    return summary;
  }
  // A step stands where its own work ends.
  std::vector<size_t> expanded;
  size_t leaves = 0;
  for (size_t step : llvm::seq(test.pipeline.steps.size())) {
    leaves += countLeaves(test.getTrace().getNode(step));
    expanded.push_back(leaves - 1);
  }
  if (const std::optional<Finding> &finding = verdict.finding) {
    summary.place = finding->place;
    if (verdict.step && finding->step < test.pipeline.steps.size())
      summary.step = finding->isInnerStepSure ? finding->innerStep
                                              : expanded[*finding->step];
    if (const std::optional<Cause> &origin = finding->origin;
        origin && origin->step < test.pipeline.steps.size())
      summary.originStep = origin->innerStep.value_or(expanded[origin->step]);
  }
  for (size_t step : llvm::make_first_range(test.notJudged))
    summary.notJudged.push_back(expanded[step]);
  return summary;
}
