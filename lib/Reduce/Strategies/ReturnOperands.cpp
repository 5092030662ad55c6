// Removes ops as drop-ops does, but returns the values that lose their last
// use. Many passes start by removing dead code, and the op at fault has to
// outlive that.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findOpsOfFunctions(const ReducerState &current,
                                            unsigned) {
  return strategies::findOpSites(current, [](Operation *op) {
    return isPlainOp(op) && findOnlyExit(op->getParentOp());
  });
}

static void returnOperandsOf(const ReducerState &, Site site, Editor &editor) {
  Operation *function = site.op->getParentOp(), *exit = findOnlyExit(function);
  llvm::SmallSetVector<Value, 8> returned, used;
  site.op->walk(
      [&](Operation *inner) { used.insert_range(inner->getOperands()); });
  for (Value value : exit->getOperands())
    if (value.getDefiningOp() != site.op)
      returned.insert(value);
  exit->setOperands(returned.getArrayRef());
  editor.erase(site.op);
  for (Value value : used)
    if (Operation *source = value.getDefiningOp();
        source && source->getParentOp() == function && source->use_empty())
      returned.insert(value);
  editor.setReturnedValues(function, returned.getArrayRef());
}

const ReducerStrategy strategies::returnOperands{
    .name = "return-operands",
    .summary = "Remove ops, and return the values that they kept alive",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findOpsOfFunctions,
    .editIR = returnOperandsOf,
};
