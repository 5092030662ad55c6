// Cuts the data flow with a constant, where an argument would not do: the fault
// may need a value that is known, or the function may take no arguments.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findComputations(const Scene &scene,
                                          unsigned variant) {
  return strategies::findOpSites(scene, [](Operation *op) {
    return isPlainOp(op) && !op->use_empty() && !isSource(op);
  });
}

static void useConstant(const Scene &, Site site, Editor &editor) {
  editor.erase(site.op, site.variant == 0 ? Substitute::Zero : Substitute::One);
}

const Strategy strategies::useConstants{
    .name = "use-constants",
    .summary = "Replace ops by the constant zero or one",
    .stage = Strategy::Stage::Fine,
    .variants = 2,
    .findSites = findComputations,
    .editIR = useConstant,
};
