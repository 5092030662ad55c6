// Lets upstream's clean-ups simplify the IR. The fault may lie in them: if they
// crash, hang or hide it, that costs one candidate.

#include "Strategies.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findCleanUps(const ReducerState &current, unsigned) {
  if (current.workItem.isOpaque())
    return {};
  return {{.index = 0}, {.index = 1}};
}

static void cleanUp(const ReducerState &, Site site, Editor &editor) {
  PassManager manager(editor.getRoot()->getContext());
  manager.addPass(site.index == 0 ? createCanonicalizerPass()
                                  : createCSEPass());
  (void)manager.run(editor.getRoot());
}

const ReducerStrategy strategies::canonicalize{
    .name = "canonicalize",
    .summary = "Run canonicalization or CSE",
    .stage = ReducerStrategy::Stage::Fine,
    .isBatched = false,
    .findSites = findCleanUps,
    .editIR = cleanUp,
};
