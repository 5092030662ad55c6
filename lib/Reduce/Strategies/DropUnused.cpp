// Removes ops whose results are unused, such as stores and loops, with all that
// was computed for them alone. This cuts no data flow, so what is left still
// computes what it did.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findUnusedOps(const ReducerState &current, unsigned) {
  return strategies::findOpSites(
      current, [](Operation *op) { return isPlainOp(op) && op->use_empty(); });
}

static void dropWithInputs(const ReducerState &, Site site, Editor &editor) {
  SmallVector<Operation *> pending{site.op};
  while (!pending.empty()) {
    Operation *op = editor.find(pending.pop_back_val());
    if (!op || !op->use_empty())
      continue;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getNumRegions() == 0)
          pending.push_back(source);
    });
    editor.erase(op);
  }
}

const ReducerStrategy strategies::dropUnused{
    .name = "drop-unused",
    .summary = "Remove unused ops, and what was computed only for them",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findUnusedOps,
    .editIR = dropWithInputs,
};
