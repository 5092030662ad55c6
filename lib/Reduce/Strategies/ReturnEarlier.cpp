// Ends a function right after an op, and returns that op's results.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findEarlierEnds(const Scene &scene, unsigned) {
  std::vector<Site> sites = strategies::findOpSites(scene, [](Operation *op) {
    Operation *exit = findOnlyExit(op->getParentOp());
    return exit && op != exit && op->getNextNode() != exit &&
           op->getNumResults() > 0;
  });
  std::ranges::reverse(sites);
  return sites;
}

static void returnAfter(const Scene &, Site site, Editor &editor) {
  Operation *function = site.op->getParentOp(), *exit = findOnlyExit(function);
  editor.setReturnedValues(function, site.op->getResults());
  while (exit->getPrevNode() != site.op)
    editor.erase(exit->getPrevNode());
}

const Strategy strategies::returnEarlier{
    .name = "return-earlier",
    .summary = "Return an earlier value, and remove what follows it",
    .stage = Strategy::Stage::Fine,
    .isBatched = false,
    .findSites = findEarlierEnds,
    .editIR = returnAfter,
};
