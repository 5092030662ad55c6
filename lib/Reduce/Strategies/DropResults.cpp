// Removes results of functions.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findFunctionResults(const Scene &scene, unsigned) {
  return strategies::findIndexedSites(scene, [](Operation *op) {
    FunctionType signature = getFunctionType(op);
    return signature ? signature.getNumResults() : 0;
  });
}

static void dropFunctionResult(const Scene &, Site site, Editor &editor) {
  editor.eraseFunctionResult(site.op, site.index);
}

const Strategy strategies::dropResults{
    .name = "drop-results",
    .summary = "Remove results of functions",
    .stage = Strategy::Stage::Coarse,
    .findSites = findFunctionResults,
    .editIR = dropFunctionResult,
};
