// Sets options of steps back to their defaults.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findOptions(const ReducerState &current, unsigned) {
  std::vector<Site> sites;
  for (auto [index, step] : llvm::enumerate(current.text.pipeline.steps))
    for (int64_t option = step.options.size(); option-- > 0;)
      sites.push_back({.index = static_cast<int64_t>(index), .value = option});
  return sites;
}

static void dropOption(Site site, Pipeline &pipeline) {
  Step &step = pipeline.steps[site.index];
  std::vector<std::string> options = step.options;
  options.erase(options.begin() + site.value);
  if (std::optional<Step> plainer =
          expectedToOptional(step.withOptions(std::move(options))))
    step = std::move(*plainer);
}

const ReducerStrategy strategies::dropOptions{
    .name = "drop-options",
    .summary = "Remove options of steps",
    .stage = ReducerStrategy::Stage::Fine,
    .findSites = findOptions,
    .editPipeline = dropOption,
};
