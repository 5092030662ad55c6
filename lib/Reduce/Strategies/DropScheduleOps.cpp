// Removes an op of a transform schedule. Its first result becomes the handle
// that it was given, and the ops that use its other results go with it.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static bool isScheduleStep(Operation *op) {
  return isPlainOp(op) &&
         op->getName().getStringRef().starts_with("transform.");
}

static std::vector<Site> findScheduleOps(const ReducerState &current,
                                         unsigned) {
  return strategies::findOpSites(current, isScheduleStep);
}

/// In variant 1, all its users go.
static void dropScheduleOp(const ReducerState &, Site site, Editor &editor) {
  Operation *first = site.op;
  if (site.variant == 0 && first->getNumOperands() && first->getNumResults() &&
      first->getOperand(0).getType() == first->getResult(0).getType())
    first->getResult(0).replaceAllUsesWith(first->getOperand(0));
  llvm::SetVector<Operation *> dropped;
  dropped.insert(first);
  for (size_t next = 0; next < dropped.size(); ++next)
    for (Operation *user : dropped[next]->getUsers()) {
      if (!isScheduleStep(user))
        return;
      dropped.insert(user);
    }
  for (Operation *op : dropped)
    op->dropAllUses();
  for (Operation *op : dropped)
    if (editor.find(op))
      editor.erase(op);
}

const ReducerStrategy strategies::dropScheduleOps{
    .name = "drop-schedule-ops",
    .summary = "Remove ops of a transform schedule, with those that need them",
    .stage = ReducerStrategy::Stage::Coarse,
    .variants = 2,
    .findSites = findScheduleOps,
    .editIR = dropScheduleOp,
};
