// Removes steps from the pipeline.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findSteps(const ReducerState &current, unsigned) {
  std::vector<Site> sites;
  for (int64_t index = current.text.pipeline.steps.size(); index-- > 0;)
    sites.push_back({.index = index});
  return sites;
}

void strategies::dropStep(Site site, Pipeline &pipeline) {
  pipeline.steps.erase(pipeline.steps.begin() + site.index);
}

const ReducerStrategy strategies::dropSteps{
    .name = "drop-steps",
    .summary = "Remove steps",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findSteps,
    .editPipeline = dropStep,
};
