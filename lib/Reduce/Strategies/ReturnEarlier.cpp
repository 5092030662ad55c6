// Ends a function right after an op, and returns that op's results.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findEarlierEnds(const ReducerState &current,
                                         unsigned) {
  std::vector<Site> sites = strategies::findOpSites(current, [](Operation *op) {
    Operation *exit = findOnlyExit(op->getParentOp());
    return exit && op != exit && op->getNextNode() != exit &&
           op->getNumResults() > 0;
  });
  std::ranges::reverse(sites);
  return sites;
}

static void returnAfter(const ReducerState &, Site site, Editor &editor) {
  Operation *function = site.op->getParentOp(), *exit = findOnlyExit(function);
  editor.setReturnedValues(function, site.op->getResults());
  while (exit->getPrevNode() != site.op)
    editor.erase(exit->getPrevNode());
}

const ReducerStrategy strategies::returnEarlier{
    .name = "return-earlier",
    .summary = "Return an earlier value, and remove what follows it",
    .stage = ReducerStrategy::Stage::Fine,
    .isBatched = false,
    .findSites = findEarlierEnds,
    .editIR = returnAfter,
};
