// Cuts the data flow with the constant that a value was seen to hold. A wrong
// result often needs that very value, which neither zero nor a random argument
// gives.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

/// Variant 0 has the results of ops, and variant 1 the arguments of functions.
static std::vector<Site> findObservables(const ReducerState &current,
                                         unsigned variant) {
  if (!current.getObserved)
    return {};
  if (variant == 0)
    return strategies::findOpSites(current, [](Operation *op) {
      return isPlainOp(op) && !op->use_empty() && !isSource(op);
    });
  return strategies::findIndexedSites(current, [](Operation *op) -> size_t {
    return isFunctionDefinition(op) ? getFunctionType(op).getNumInputs() : 0;
  });
}

static void replaceByObserved(const ReducerState &current, Value value,
                              Operation *before, Editor &editor) {
  Attribute observed = current.getObserved(value);
  if (!observed || value.use_empty())
    return;
  OperationState state(value.getLoc(), "arith.constant");
  state.addTypes(value.getType());
  state.addAttribute("value", observed);
  value.replaceAllUsesWith(
      editor.create(std::move(state), before)->getResult(0));
}

static void useObserved(const ReducerState &current, Site site,
                        Editor &editor) {
  if (site.variant == 1) {
    Block &entry = site.op->getRegion(0).front();
    BlockArgument argument = entry.getArgument(site.index);
    replaceByObserved(current, argument, &entry.front(), editor);
    if (argument.use_empty())
      editor.eraseArgument(site.op, site.index);
    return;
  }
  for (Value result : site.op->getResults())
    replaceByObserved(current, result, site.op, editor);
  if (!site.op->use_empty())
    return;
  // What only fed the op goes too, or the case would be no smaller.
  SmallVector<Operation *> unused{site.op};
  while (!unused.empty()) {
    Operation *op = unused.pop_back_val();
    llvm::SmallSetVector<Operation *, 4> sources;
    for (Value operand : op->getOperands())
      sources.insert(operand.getDefiningOp());
    editor.erase(op);
    llvm::copy_if(sources, std::back_inserter(unused), [](Operation *source) {
      return source && isOpTriviallyDead(source);
    });
  }
}

const ReducerStrategy strategies::useObservedValues{
    .name = "use-observed-values",
    .summary = "For a wrong result: replace ops by the values that they gave",
    .stage = ReducerStrategy::Stage::Fine,
    .variants = 2,
    .findSites = findObservables,
    .editIR = useObserved,
};
