// Removes ops. Where a result is still used, the data flow is cut there, and
// the value becomes an argument of the function.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findPlainOps(const ReducerState &current, unsigned) {
  return strategies::findOpSites(current, isPlainOp);
}

static void dropOp(const ReducerState &, Site site, Editor &editor) {
  editor.erase(site.op);
}

const ReducerStrategy strategies::dropOps{
    .name = "drop-ops",
    .summary = "Remove ops; used results become function arguments",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findPlainOps,
    .editIR = dropOp,
};
