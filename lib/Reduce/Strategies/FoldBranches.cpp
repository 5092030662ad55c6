// Makes a branch go one way, or leave its region, and removes the blocks that
// are then out of reach. Variant 0 leaves; variant N takes successor N - 1.

#include "Strategies.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findBranches(const ReducerState &current,
                                      unsigned variant) {
  std::vector<Site> sites =
      strategies::findOpSites(current, [&](Operation *op) {
        return op->getNumSuccessors() >=
               (variant == 0 ? 1 : std::max(2U, variant));
      });
  std::ranges::reverse(sites);
  return sites;
}

static void eraseUnreachableBlocks(Region &region, Editor &editor) {
  DenseSet<Block *> reached(llvm::from_range,
                            llvm::depth_first(&region.front()));
  for (Block &block : llvm::make_early_inc_range(region))
    if (!reached.contains(&block))
      editor.erase(&block);
}

static void branchTo(Operation *branch, unsigned index, Editor &editor) {
  StringRef dialect = branch->getName().getDialectNamespace();
  OperationState state(branch->getLoc(), dialect == "llvm"    ? "llvm.br"
                                         : dialect == "spirv" ? "spirv.Branch"
                                                              : "cf.br");
  state.addSuccessors(branch->getSuccessor(index));
  auto known = dyn_cast<BranchOpInterface>(branch);
  for (BlockArgument argument : branch->getSuccessor(index)->getArguments()) {
    Value passed =
        known ? known.getSuccessorOperands(index)[argument.getArgNumber()]
              : nullptr;
    state.addOperands(passed ? passed
                             : editor.makeValue(argument.getType(), branch));
  }
  editor.create(std::move(state), branch);
}

static void foldBranch(const ReducerState &, Site site, Editor &editor) {
  Region &region = *site.op->getParentRegion();
  if (site.variant > 0) {
    branchTo(site.op, site.variant - 1, editor);
  } else if (SmallVector<Operation *> exits = getExits(region);
             !exits.empty()) {
    Operation *exit = OpBuilder(site.op).clone(*exits.back());
    for (OpOperand &operand : exit->getOpOperands())
      operand.set(editor.makeValue(operand.get().getType(), exit));
  } else {
    return;
  }
  editor.erase(site.op);
  eraseUnreachableBlocks(region, editor);
}

const ReducerStrategy strategies::foldBranches{
    .name = "fold-branches",
    .summary = "Make a branch unconditional or a return; remove dead blocks",
    .stage = ReducerStrategy::Stage::Coarse,
    .variants = 5,
    .findSites = findBranches,
    .editIR = foldBranch,
};
