// Removes arguments of functions: first the unused ones, then by using another
// argument of the same type in their place.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

/// In variant N, the Nth earlier argument of the same type.
static Value findTwinArgument(Operation *function, unsigned index,
                              unsigned variant) {
  Block::BlockArgListType arguments = function->getRegion(0).getArguments();
  for (Value other : arguments.take_front(index))
    if (other.getType() == arguments[index].getType() && --variant == 0)
      return other;
  return nullptr;
}

static bool isUnusedArgument(Operation *function, unsigned index) {
  return !isFunctionDefinition(function) ||
         function->getRegion(0).getArgument(index).use_empty();
}

static std::vector<Site> findArguments(const ReducerState &current,
                                       unsigned variant) {
  std::vector<Site> sites =
      strategies::findIndexedSites(current, [](Operation *op) {
        FunctionType signature = getFunctionType(op);
        return signature ? signature.getNumInputs() : 0;
      });
  llvm::erase_if(sites, [&](Site site) {
    bool isUnused = isUnusedArgument(site.op, site.index);
    return variant == 0
               ? !isUnused
               : isUnused || !findTwinArgument(site.op, site.index, variant);
  });
  return sites;
}

static void dropArgument(const ReducerState &, Site site, Editor &editor) {
  if (site.variant != 0)
    site.op->getRegion(0)
        .getArgument(site.index)
        .replaceAllUsesWith(
            findTwinArgument(site.op, site.index, site.variant));
  editor.eraseArgument(site.op, site.index);
}

const ReducerStrategy strategies::dropArguments{
    .name = "drop-arguments",
    .summary = "Remove arguments of functions, unused or by merging them",
    .stage = ReducerStrategy::Stage::Fine,
    .variants = 3,
    .findSites = findArguments,
    .editIR = dropArgument,
};
