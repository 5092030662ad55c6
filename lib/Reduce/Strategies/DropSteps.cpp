// Removes steps from the pipeline.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findSteps(const Scene &scene, unsigned) {
  std::vector<Site> sites;
  for (int64_t index = scene.text.pipeline.steps.size(); index-- > 0;)
    sites.push_back({.index = index});
  return sites;
}

static void dropStep(Site site, Pipeline &pipeline) {
  pipeline.steps.erase(pipeline.steps.begin() + site.index);
}

const Strategy strategies::dropSteps{
    .name = "drop-steps",
    .summary = "Remove steps",
    .stage = Strategy::Stage::Coarse,
    .findSites = findSteps,
    .editPipeline = dropStep,
};
