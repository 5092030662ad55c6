// Removes an unconditional branch: by joining its block with a successor that
// has no other predecessor, or by leading past a block that holds nothing else.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static bool canJoin(Operation *branch) {
  Block *next = branch->getSuccessor(0);
  return next != branch->getBlock() && next->getSinglePredecessor() &&
         next->getNumArguments() == branch->getNumOperands();
}

static bool canBypass(Operation *branch) {
  Block *block = branch->getBlock();
  return !block->isEntryBlock() && !branch->getPrevNode() &&
         block != branch->getSuccessor(0) &&
         (block->hasNoPredecessors() ||
          llvm::equal(block->getArgumentTypes(), branch->getOperandTypes()));
}

static std::vector<Site> findJumps(const ReducerState &current, unsigned) {
  return strategies::findOpSites(current, [](Operation *op) {
    return op->getNumSuccessors() == 1 && (canJoin(op) || canBypass(op));
  });
}

static void removeJump(const ReducerState &, Site site, Editor &editor) {
  Block *block = site.op->getBlock(), *next = site.op->getSuccessor(0);
  if (canJoin(site.op)) {
    for (auto [argument, operand] :
         llvm::zip(next->getArguments(), site.op->getOperands()))
      argument.replaceAllUsesWith(operand);
    editor.erase(site.op);
    block->getOperations().splice(block->end(), next->getOperations());
    editor.erase(next);
  } else if (canBypass(site.op)) {
    for (auto [argument, other] :
         llvm::zip(block->getArguments(), next->getArguments()))
      argument.replaceAllUsesWith(other);
    block->replaceAllUsesWith(next);
    editor.erase(block);
  }
}

const ReducerStrategy strategies::mergeBlocks{
    .name = "merge-blocks",
    .summary = "Join blocks across unconditional branches",
    .stage = ReducerStrategy::Stage::Coarse,
    .findSites = findJumps,
    .editIR = removeJump,
};
