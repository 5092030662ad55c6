#include "ChangeTracker.h"

#include "Support/Assert.h"
#include "mlir/IR/OpDefinition.h"

using namespace mlir;
using namespace cg;

bool ChangeTracker::isUnit(Operation *op) const {
  return op == root ||
         (op->getNumRegions() && !op->getNumOperands() &&
          !op->getNumResults() && op->hasTrait<OpTrait::IsIsolatedFromAbove>());
}

Operation *ChangeTracker::findUnit(Operation *op) const {
  if (!root->isAncestor(op))
    return nullptr;
  while (!isUnit(op))
    op = op->getParentOp();
  return op;
}

llvm::hash_code
ChangeTracker::digest(Operation *op, const Twine &path,
                      function_ref<void(Operation *, const Twine &)> onUnit) {
  ++work;
  llvm::hash_code hash(0);
  auto add = [&](const auto &...parts) {
    hash = llvm::hash_combine(hash, parts...);
  };
  add(op, op->getName(), op->getLoc(), op->getRawDictionaryAttrs(),
      op->hashProperties());
  for (Value operand : op->getOperands())
    add(operand);
  for (Type type : op->getResultTypes())
    add(type);
  for (Block *successor : op->getSuccessors())
    add(successor);
  size_t index = 0;
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      add(&region, &block);
      for (BlockArgument argument : block.getArguments())
        add(Value(argument), argument.getType());
      for (Operation &inner : block) {
        if (isUnit(&inner))
          onUnit(&inner, path + Twine(index) + "/");
        add(isUnit(&inner) ? llvm::hash_value(&inner)
                           : digest(&inner, path + Twine(index) + "/", onUnit));
        ++index;
      }
    }
  return hash;
}

SmallVector<Operation *> ChangeTracker::update(Operation *unit) {
  SmallVector<Operation *> changed;
  std::string path = records[unit].path;
  llvm::hash_code now =
      digest(unit, path, [&](Operation *inner, const Twine &innerPath) {
        records[inner].path = innerPath.str();
        changed.append(update(inner));
      });
  if (std::exchange(records[unit].digest, now) != now)
    return {unit};
  return changed;
}

const std::string &ChangeTracker::getPath(Operation *unit) const {
  CG_ASSERT(records.contains(unit));
  return records.find(unit)->second.path;
}
