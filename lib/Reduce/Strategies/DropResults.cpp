// Removes results of functions.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findFunctionResults(const ReducerState &current,
                                             unsigned) {
  return strategies::findIndexedSites(current, [](Operation *op) {
    FunctionType signature = getFunctionType(op);
    return signature ? signature.getNumResults() : 0;
  });
}

static void dropFunctionResult(const ReducerState &, Site site,
                               Editor &editor) {
  editor.eraseFunctionResult(site.op, site.index);
}

const ReducerStrategy strategies::dropResults{
    .name = "drop-results",
    .summary = "Remove results of functions",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findFunctionResults,
    .editIR = dropFunctionResult,
};
