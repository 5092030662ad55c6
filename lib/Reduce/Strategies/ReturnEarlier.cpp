// Ends a function right after an op and returns its results. That keeps the op
// alive, for a pass that first removes dead code, without the ops that did so.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findEarlierEnds(const Scene &scene, unsigned variant) {
  std::vector<Site> sites = strategies::findOpSites(scene, [](Operation *op) {
    Operation *exit = findOnlyExit(op->getParentOp());
    return exit && op != exit && op->getNextNode() != exit &&
           op->getNumResults() > 0;
  });
  std::ranges::reverse(sites);
  return sites;
}

/// The second variant removes only the next op, and returns what it used too.
static void returnAfter(const Scene &, Site site, Editor &editor) {
  Operation *function = site.op->getParentOp(), *exit = findOnlyExit(function);
  llvm::SmallSetVector<Value, 4> returned;
  if (site.variant == 0) {
    returned.insert_range(site.op->getResults());
    exit->setOperands({});
    while (exit->getPrevNode() != site.op)
      editor.erase(exit->getPrevNode());
  } else {
    Operation *next = site.op->getNextNode();
    returned.insert_range(exit->getOperands());
    returned.insert_range(next->getOperands());
    returned.remove_if([&](Value value) {
      return !value.getDefiningOp() || value.getDefiningOp() == next;
    });
    exit->setOperands({});
    editor.erase(next);
  }
  editor.setReturnedValues(function, returned.getArrayRef());
}

const Strategy strategies::returnEarlier{
    .name = "return-earlier",
    .summary = "Return an earlier value, and remove what follows it",
    .stage = Strategy::Stage::Fine,
    .isBatched = false,
    .variants = 2,
    .findSites = findEarlierEnds,
    .editIR = returnAfter,
};
