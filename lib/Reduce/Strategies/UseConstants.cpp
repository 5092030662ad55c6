// Cuts the data flow with a constant, where an argument would not do: the fault
// may need a value that is known, or the function may take no arguments.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findComputations(const ReducerState &current,
                                          unsigned variant) {
  return strategies::findOpSites(current, [](Operation *op) {
    return isPlainOp(op) && !op->use_empty() && !isSource(op);
  });
}

static void useConstant(const ReducerState &, Site site, Editor &editor) {
  editor.erase(site.op, site.variant == 0 ? Substitute::Zero : Substitute::One);
}

const ReducerStrategy strategies::useConstants{
    .name = "use-constants",
    .summary = "Replace ops by the constant zero or one",
    .stage = ReducerStrategy::Stage::Fine,
    .variants = 2,
    .findSites = findComputations,
    .editIR = useConstant,
};
