#include "Grouping.h"

#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/StrategyRules.h"
#include "Passes/Plan/VectorObstacles.h"
#include "Passes/Preprocess/Producers.h"

#include <set>

using namespace mlir;
using namespace cg;

/// Whether `root` can keep its strategy with `epilogue` after it.
static bool keepsStrategy(linalg::GenericOp root, linalg::GenericOp epilogue) {
  return suitsVectors(epilogue) || findBodyObstacle(root) ||
         !matchContraction(root);
}

/// The first user of `root`, if it can join the dispatch.
static linalg::GenericOp findEpilogue(linalg::GenericOp root) {
  Operation *first = nullptr;
  for (Operation *user : root->getUsers()) {
    user = root->getBlock()->findAncestorOpInBlock(*user);
    if (user && (!first || user->isBeforeInBlock(first)))
      first = user;
  }
  auto consumer = dyn_cast_or_null<linalg::GenericOp>(first);
  if (!consumer || !consumer.hasPureTensorSemantics() ||
      !isMemoryEffectFree(consumer) || root.getNumReductionLoops() == 0 ||
      !keepsStrategy(root, consumer) ||
      !matchEpilogue(root, root.getResults(), consumer))
    return nullptr;
  return consumer;
}

/// Whether the ops of `computation` are all that use `op` before the last of
/// them.
static bool canJoin(Operation *op, Computation &computation) {
  SmallVector<linalg::GenericOp> members = computation.getOps();
  return llvm::all_of(op->getUsers(), [&](Operation *user) {
    user = op->getBlock()->findAncestorOpInBlock(*user);
    return llvm::is_contained(members, user) ||
           (user && members.back()->isBeforeInBlock(user));
  });
}

/// `computation` with as many statistics as it can have, other than ops that
/// are `taken`.
static Computation takeStatistics(Computation computation,
                                  const DenseSet<Operation *> &taken,
                                  const Target &target) {
  if (!llvm::all_of(computation.getOps(), suitsVectors))
    return computation;
  // The latest first, so that the users of each have had their turn.
  auto isLater = [](Operation *first, Operation *second) {
    return second->isBeforeInBlock(first);
  };
  std::set<Operation *, decltype(isLater)> candidates;
  auto addProducers = [&](linalg::GenericOp op) {
    for (Value input : op.getInputs())
      if (auto producer = input.getDefiningOp<linalg::GenericOp>();
          producer && producer->getBlock() == op->getBlock() &&
          producer->isBeforeInBlock(computation.root) &&
          !taken.contains(producer))
        candidates.insert(producer);
  };
  llvm::for_each(computation.getOps(), addProducers);
  Computation best = computation;
  while (!candidates.empty()) {
    auto op =
        cast<linalg::GenericOp>(candidates.extract(candidates.begin()).value());
    Computation trial = computation;
    if (!suitsVectors(op) || !isMemoryEffectFree(op) || !canJoin(op, trial) ||
        failed(trial.addStatistic(op)))
      continue;
    // An elementwise op joins only for the sake of a reduction before it.
    if (op.getNumReductionLoops() != 0) {
      if (!holdsRows(trial, target))
        continue;
      best = trial;
    }
    computation = std::move(trial);
    addProducers(op);
  }
  return best;
}

SmallVector<Computation, 0> cg::findComputations(func::FuncOp host,
                                                 const Target *target) {
  SmallVector<linalg::GenericOp> ops = llvm::filter_to_vector(
      host.getOps<linalg::GenericOp>(), [](linalg::GenericOp op) {
        return op.hasPureTensorSemantics() && !op->use_empty() &&
               isMemoryEffectFree(op);
      });
  DenseMap<Operation *, linalg::GenericOp> rootBefore;
  for (linalg::GenericOp op : ops)
    if (linalg::GenericOp epilogue = findEpilogue(op))
      rootBefore.try_emplace(epilogue, op);

  DenseSet<Operation *> taken;
  SmallVector<Computation, 0> computations;
  for (linalg::GenericOp last : llvm::reverse(ops)) {
    if (taken.contains(last))
      continue;
    Computation computation;
    computation.root = last;
    if (target)
      computation = takeStatistics(computation, taken, *target);
    linalg::GenericOp root = rootBefore.lookup(last);
    if (computation.statistics.empty() && root && !taken.contains(root)) {
      computation.root = root;
      computation.epilogue = last;
      computation.epilogueLoops = *matchEpilogue(root, root.getResults(), last);
      if (target)
        computation = takeStatistics(computation, taken, *target);
    }
    taken.insert_range(computation.getOps());
    computations.push_back(std::move(computation));
  }
  std::ranges::reverse(computations);
  return computations;
}
