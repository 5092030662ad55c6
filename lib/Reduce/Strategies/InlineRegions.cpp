// Replaces an op by the body of one of its regions: a loop by one iteration, a
// branch by one side, a nested module by its contents.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findInlinable(const ReducerState &current,
                                       unsigned variant) {
  std::vector<Site> sites =
      strategies::findIndexedSites(current, [](Operation *op) {
        return op->hasAttr("function_type") || isTerminator(op)
                   ? 0
                   : op->getNumRegions();
      });
  llvm::erase_if(sites, [&](Site site) {
    Region &region = site.op->getRegion(site.index);
    return !region.hasOneBlock() ||
           (variant == 1 && region.getNumArguments() == 0) ||
           (variant == 2 && (site.op->getNumResults() == 0 ||
                             !findOnlyExit(site.op->getParentOp())));
  });
  return sites;
}

/// Loop-carried values and their initial operands both come last; an induction
/// variable starts at the first operand.
static Value findInitialValue(Operation *op, BlockArgument argument) {
  unsigned fromEnd =
      argument.getOwner()->getNumArguments() - argument.getArgNumber();
  if (op->getNumOperands() == 0)
    return nullptr;
  bool isCarried =
      fromEnd <= std::min(op->getNumOperands(), op->getNumResults());
  return op->getOperand(isCarried ? op->getNumOperands() - fromEnd : 0);
}

/// Variant 1 makes all block arguments unknown values. Variant 2 returns what
/// was yielded, which the loop may have been keeping alive.
static void inlineRegion(const ReducerState &, Site site, Editor &editor) {
  Operation *op = site.op;
  Block &body = op->getRegion(site.index).front();
  for (BlockArgument argument : body.getArguments())
    editor.replaceUses(
        argument, site.variant != 1 ? findInitialValue(op, argument) : nullptr,
        op);
  Operation *exit = getTerminator(body);
  for (Operation &inner : llvm::make_early_inc_range(body))
    if (&inner != exit)
      inner.moveBefore(op);
  if (exit && exit->getNumOperands() >= op->getNumResults())
    for (auto [result, yielded] :
         llvm::zip(op->getResults(),
                   exit->getOperands().take_back(op->getNumResults())))
      editor.replaceUses(result, yielded, op);
  if (exit && site.variant == 2) {
    SmallVector<Value> returned(findOnlyExit(op->getParentOp())->getOperands());
    llvm::append_range(returned, exit->getOperands());
    editor.setReturnedValues(op->getParentOp(), returned);
  }
  editor.erase(op);
}

const ReducerStrategy strategies::inlineRegions{
    .name = "inline-regions",
    .summary = "Replace a loop, a branch or a nested module by its body",
    .stage = ReducerStrategy::Stage::Coarse,
    .variants = 3,
    .findSites = findInlinable,
    .editIR = inlineRegion,
};
