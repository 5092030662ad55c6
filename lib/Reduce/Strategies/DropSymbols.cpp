// Removes functions, globals and nested modules, together with the calls,
// launches and dispatches that name them.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findSymbols(const ReducerState &current, unsigned) {
  return strategies::findOpSites(
      current, [](Operation *op) { return !!getSymbolName(op); });
}

static void dropSymbol(const ReducerState &, Site site, Editor &editor) {
  for (Operation *user : editor.getUsers(site.op))
    if (editor.find(user) && isPlainOp(user) && !site.op->isAncestor(user) &&
        !user->isAncestor(site.op))
      editor.erase(user);
  editor.erase(site.op);
}

const ReducerStrategy strategies::dropSymbols{
    .name = "drop-symbols",
    .summary = "Remove functions and other symbols, with their uses",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findSymbols,
    .editIR = dropSymbol,
};
