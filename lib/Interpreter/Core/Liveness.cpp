#include "Liveness.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace cg::interp {

/// The last op of `block` that uses `value` or holds a use of it, or null.
static Operation *findLastUser(Value value, Block &block) {
  Operation *last = nullptr;
  for (Operation *user : value.getUsers()) {
    Operation *ancestor = block.findAncestorOpInBlock(*user);
    if (ancestor && (!last || last->isBeforeInBlock(ancestor)))
      last = ancestor;
  }
  return last;
}

static bool isUsedInOtherBlocks(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return !value.getParentBlock()->findAncestorOpInBlock(*user);
  });
}

bool isLastUse(Value value, Operation *user) {
  auto isWithinUser = [&](Operation *op) { return user->isAncestor(op); };
  if (llvm::count_if(value.getUsers(), isWithinUser) != 1 ||
      isUsedInOtherBlocks(value))
    return false;
  // The ops between the use and the definition must run their regions at most
  // once.
  for (Operation *op = user;; op = op->getParentOp()) {
    if (findLastUser(value, *op->getBlock()) != op)
      return false;
    if (op->getBlock() == value.getParentBlock())
      return true;
    if (!isa<scf::IfOp, scf::IndexSwitchOp>(op->getParentOp()))
      return false;
  }
}

DenseMap<Operation *, SmallVector<Value, 1>> findTensorDeaths(Block &block) {
  DenseMap<Operation *, SmallVector<Value, 1>> deaths;
  auto add = [&](ValueRange values) {
    for (Value value : values) {
      if (!isa<TensorType>(value.getType()) || isUsedInOtherBlocks(value))
        continue;
      Operation *last = findLastUser(value, block);
      deaths[last ? last : value.getDefiningOp()].push_back(value);
    }
  };
  add(block.getArguments());
  for (Operation &op : block)
    add(op.getResults());
  return deaths;
}

} // namespace cg::interp
