// Removes an op by using, in place of each result, another value of its type:
// one of its operands, or else one that dominates it. Variant N takes the Nth
// such value.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

constexpr unsigned otherValuesTried = 6;

/// Nearest first.
static SmallVector<Value> findOtherValues(Operation *op, Type type) {
  llvm::SmallSetVector<Value, 8> found;
  auto offer = [&](ValueRange values) {
    for (Value value : values)
      if (value.getType() == type)
        found.insert(value);
  };
  offer(op->getOperands());
  for (Operation *at = op; at->getParentOp() && found.size() < otherValuesTried;
       at = at->getParentOp()) {
    for (Operation *earlier = at;
         (earlier = earlier->getPrevNode()) && found.size() < otherValuesTried;)
      offer(earlier->getResults());
    offer(at->getBlock()->getArguments());
    offer(at->getParentRegion()->getArguments());
    if (isIsolated(at->getParentOp()))
      break;
  }
  // A later constant can be moved up.
  if (isSource(op))
    for (Operation *later = op;
         (later = later->getNextNode()) && isSource(later);)
      offer(later->getResults());
  return SmallVector<Value>(found.getArrayRef());
}

static std::vector<Site> findReplaceable(const ReducerState &current,
                                         unsigned variant) {
  return strategies::findOpSites(current, [&](Operation *op) {
    return isPlainOp(op) && llvm::any_of(op->getResults(), [&](Value result) {
             return !result.use_empty() &&
                    findOtherValues(op, result.getType()).size() > variant;
           });
  });
}

static void useOtherValue(const ReducerState &, Site site, Editor &editor) {
  for (Value result : site.op->getResults()) {
    SmallVector<Value> others = findOtherValues(site.op, result.getType());
    if (others.empty())
      continue;
    Value other = others[std::min<size_t>(site.variant, others.size() - 1)];
    Operation *source = other.getDefiningOp();
    if (source && source->getBlock() == site.op->getBlock() &&
        site.op->isBeforeInBlock(source))
      source->moveBefore(site.op);
    result.replaceAllUsesWith(other);
  }
  editor.erase(site.op);
}

const ReducerStrategy strategies::useOtherValues{
    .name = "use-other-values",
    .summary = "Replace ops by an operand or a dominating value",
    .stage = ReducerStrategy::Stage::Fine,
    .variants = otherValuesTried,
    .findSites = findReplaceable,
    .editIR = useOtherValue,
};
