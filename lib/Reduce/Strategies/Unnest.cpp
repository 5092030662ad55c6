// Removes levels of nesting from the steps and the IR together: for
// `gpu.module(func.func(cse))`, the anchor and the gpu.module around each
// function. A site is a run of `value` anchors from the top.

#include "Strategies.h"
#include "Trace/OpaqueText.h"

using namespace mlir;
using namespace cg;

static const Step *findDeepestStep(const Pipeline &pipeline) {
  auto deepest =
      llvm::max_element(pipeline.steps, [](const Step &a, const Step &b) {
        return a.nesting.size() < b.nesting.size();
      });
  return deepest == pipeline.steps.end() ? nullptr : &*deepest;
}

static std::vector<Site> findDepths(const ReducerState &current,
                                    unsigned variant) {
  std::vector<Site> sites;
  if (const Step *step = findDeepestStep(current.text.pipeline))
    for (int64_t depth = step->nesting.size(); depth > 0; --depth)
      sites.push_back({.value = depth});
  return sites;
}

/// The second variant leaves the IR alone: a pass may run on the module as
/// well.
static void unwrapAnchors(const ReducerState &current, Site site,
                          Editor &editor) {
  if (site.variant == 1)
    return;
  Block &top = editor.getRoot()->getRegion(0).front();
  for (const auto &anchor :
       ArrayRef(findDeepestStep(current.text.pipeline)->nesting)
           .take_front(site.value)) {
    for (Operation &op : llvm::make_early_inc_range(top)) {
      StringRef name = op.getName().getStringRef();
      if ((name == disguisedModuleName ? "builtin.module" : name) !=
              anchor->opName ||
          getFunctionType(&op))
        continue;
      for (Region &region : op.getRegions())
        for (Operation &inner : llvm::make_early_inc_range(region.getOps()))
          if (!isTerminator(&inner))
            inner.moveBefore(&op);
      editor.erase(&op);
    }
  }
}

static void dropAnchors(Site site, Pipeline &pipeline) {
  for (Step &step : pipeline.steps) {
    size_t count = std::min<size_t>(site.value, step.nesting.size());
    // A pass that is bound to its anchor cannot leave it.
    if (count == step.nesting.size() && count > 0 && step.pass &&
        step.pass->getOpName().value_or(pipeline.root) != pipeline.root)
      --count;
    step.nesting.erase(step.nesting.begin(), step.nesting.begin() + count);
  }
}

const ReducerStrategy strategies::unnest{
    .name = "unnest",
    .summary = "Remove outer anchors of steps, and the ops that they stand for",
    .stage = ReducerStrategy::Stage::Fine,
    .isBatched = false,
    .variants = 2,
    .findSites = findDepths,
    .editIR = unwrapAnchors,
    .editPipeline = dropAnchors,
};
