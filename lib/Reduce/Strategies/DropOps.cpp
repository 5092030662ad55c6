// Removes ops. Where a result is still used, the data flow is cut there, and
// the value becomes an argument of the function.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findPlainOps(const Scene &scene, unsigned) {
  return strategies::findOpSites(scene, isPlainOp);
}

static void dropOp(const Scene &, Site site, Editor &editor) {
  editor.erase(site.op);
}

const Strategy strategies::dropOps{
    .name = "drop-ops",
    .summary = "Remove ops; used results become function arguments",
    .stage = Strategy::Stage::Coarse,
    .findSites = findPlainOps,
    .editIR = dropOp,
};
