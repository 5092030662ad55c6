// Runs the first steps once and for all. The latest cut is tried first; an
// earlier one serves where the IR does not survive printing.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findCuts(const ReducerState &current, unsigned) {
  std::vector<Site> sites;
  for (int64_t count = current.text.pipeline.steps.size() - current.needsStep;
       count > 0; --count)
    sites.push_back({.index = count});
  return sites;
}

static void runFirstSteps(const ReducerState &current, Site site,
                          Editor &editor) {
  std::optional<std::string> ir =
      current.runSteps(current.text.pipeline.slice(0, site.index));
  editor.setText(ir.value_or("the steps failed"));
}

static void dropFirstSteps(Site site, Pipeline &pipeline) {
  pipeline = pipeline.slice(site.index, pipeline.steps.size());
}

const ReducerStrategy strategies::moveInput{
    .name = "move-input",
    .summary = "Replace the input by the IR that the first steps leave",
    .stage = ReducerStrategy::Stage::Coarse,
    .isBatched = false,
    .findSites = findCuts,
    .editIR = runFirstSteps,
    .editPipeline = dropFirstSteps,
};
