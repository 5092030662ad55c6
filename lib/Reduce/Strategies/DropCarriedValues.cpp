// Removes a value that control flow carries, with all that passes it on: a
// loop's result, block argument, yielded value and initial operand; a result of
// a branch op; the argument of a block.

#include "Strategies.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace cg;

namespace {
/// Values and operands that can only go together.
struct Thread {
  llvm::SmallSetVector<Value, 4> values;
  llvm::SmallSetVector<OpOperand *, 4> operands;
};
} // namespace

static Thread followRegionBranches(RegionBranchOpInterface op, Value start) {
  RegionBranchSuccessorMapping flows;
  op.getSuccessorOperandInputMapping(flows);
  Thread thread;
  thread.values.insert(start);
  for (size_t next = 0; next < thread.values.size(); ++next)
    for (auto &[operand, targets] : flows)
      if (llvm::is_contained(targets, thread.values[next]) &&
          thread.operands.insert(operand))
        thread.values.insert_range(targets);
  return thread;
}

/// Without the interface: what carries the Nth result from the end is the Nth
/// from the end in each list, if the types agree.
static Thread followConvention(OpResult result) {
  Operation *op = result.getOwner();
  unsigned fromEnd = op->getNumResults() - result.getResultNumber();
  Thread thread;
  thread.values.insert(result);
  auto takeOperand = [&](Operation *user) {
    if (user->getNumOperands() < fromEnd)
      return false;
    OpOperand &operand = user->getOpOperand(user->getNumOperands() - fromEnd);
    return operand.get().getType() == result.getType() &&
           thread.operands.insert(&operand);
  };
  bool hasArguments = llvm::any_of(op->getRegions(), [&](Region &region) {
    return region.getNumArguments() >= op->getNumResults();
  });
  bool isLoop = hasArguments && takeOperand(op);
  for (Region &region : op->getRegions()) {
    if (isLoop && region.getNumArguments() >= fromEnd)
      thread.values.insert(
          region.getArgument(region.getNumArguments() - fromEnd));
    for (Operation *exit : getExits(region))
      if (exit->getNumOperands() >= fromEnd)
        thread.operands.insert(
            &exit->getOpOperand(exit->getNumOperands() - fromEnd));
  }
  return thread;
}

static void eraseThread(Operation *op, const Thread &thread, Editor &editor) {
  Value initial;
  SmallVector<std::pair<unsigned, Operation *>> operands;
  for (OpOperand *operand : thread.operands) {
    operands.emplace_back(operand->getOperandNumber(), operand->getOwner());
    if (operand->getOwner() == op)
      initial = operand->get();
  }
  llvm::sort(operands, [](auto a, auto b) { return a.first > b.first; });
  for (auto [index, user] : operands) {
    if (user == op)
      eraseArrayElement(op, "indexing_maps", index);
    editor.eraseOperand(user, index);
  }
  for (Value value : thread.values)
    editor.replaceUses(value, initial, op);
  SmallVector<unsigned> results;
  for (Value value : thread.values) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      argument.getOwner()->eraseArgument(argument.getArgNumber());
    else
      results.push_back(cast<OpResult>(value).getResultNumber());
  }
  llvm::sort(results, std::greater<>());
  for (unsigned index : results)
    op = editor.eraseResult(op, index);
}

/// An opaque branch is understood if it has one successor.
static void eraseBlockArgument(Block *block, unsigned index, Editor &editor) {
  editor.replaceUses(block->getArgument(index), nullptr, &block->front());
  for (BlockOperand &edge : block->getUses()) {
    Operation *branch = edge.getOwner();
    if (auto known = dyn_cast<BranchOpInterface>(branch))
      known.getSuccessorOperands(edge.getOperandNumber()).erase(index);
    else if (branch->getNumSuccessors() == 1 &&
             index < branch->getNumOperands())
      editor.eraseOperand(branch, index);
  }
  block->eraseArgument(index);
}

/// Variant 0 has the results of ops with regions. Variant 1 has the arguments
/// of the blocks that branches reach, each under the last op of its block.
static std::vector<Site> findCarriedValues(const ReducerState &current,
                                           unsigned variant) {
  return strategies::findIndexedSites(current, [&](Operation *op) -> size_t {
    if (variant == 0)
      return op->getNumRegions() > 0 ? op->getNumResults() : 0;
    Block *block = op->getBlock();
    return op == &block->back() && !block->isEntryBlock()
               ? block->getNumArguments()
               : 0;
  });
}

static void dropCarriedValue(const ReducerState &, Site site, Editor &editor) {
  if (site.variant == 1)
    return eraseBlockArgument(site.op->getBlock(), site.index, editor);
  if (site.index >= site.op->getNumResults())
    return;
  OpResult result = site.op->getResult(site.index);
  auto known = dyn_cast<RegionBranchOpInterface>(site.op);
  Thread thread = known ? followRegionBranches(known, result) : Thread();
  eraseThread(site.op,
              thread.operands.empty() ? followConvention(result) : thread,
              editor);
}

const ReducerStrategy strategies::dropCarriedValues{
    .name = "drop-carried-values",
    .summary = "Remove loop-carried values, region results and block arguments",
    .stage = ReducerStrategy::Stage::Fine,
    .variants = 2,
    .findSites = findCarriedValues,
    .editIR = dropCarriedValue,
};
