// Recognizing a computation.

#include "cg/Passes/Support/Computation.h"

#include "cg/Passes/Support/Kernels.h"
#include "cg/Passes/Support/LoopRoles.h"

using namespace mlir;
using namespace cg;
using bufferization::MaterializeInDestinationOp;

ResultRange Computation::getRootResults() {
  return loop ? loop.getResults() : root.getResults();
}

OperandRange Computation::getRootInits() {
  return loop ? loop.getInitArgs() : root.getDpsInits();
}

AffineMap Computation::getRootMap(OpOperand *operand) {
  if (operand->getOwner() == root)
    return root.getMatchingIndexingMap(operand);
  return epilogue.getMatchingIndexingMap(operand).compose(
      AffineMap::getMultiDimMapWithTargets(root.getNumLoops(), epilogueLoops,
                                           root.getContext()));
}

AffineMap Computation::getStoreMap(MaterializeInDestinationOp store) {
  auto result = cast<OpResult>(store.getSource());
  linalg::GenericOp op = result.getOwner() == epilogue ? epilogue : root;
  return getRootMap(op.getDpsInitOperand(result.getResultNumber()));
}

void Computation::erase() {
  for (MaterializeInDestinationOp store : stores)
    store.erase();
  if (epilogue)
    epilogue.erase();
  getRootResults().front().getOwner()->erase();
}

std::optional<SmallVector<unsigned>>
cg::matchEpilogue(linalg::LinalgOp root, ValueRange results,
                  linalg::LinalgOp consumer) {
  if (!isTileable(root) || !isTileable(consumer) ||
      consumer.getNumReductionLoops() != 0 ||
      consumer.getNumLoops() != root.getNumParallelLoops())
    return std::nullopt;
  std::optional<SmallVector<unsigned>> loops;
  for (auto [result, init] : llvm::zip(results, root.getDpsInitsMutable())) {
    AffineMap written = root.getMatchingIndexingMap(&init);
    for (OpOperand &use : result.getUses()) {
      if (consumer->isProperAncestor(use.getOwner()))
        return std::nullopt;
      if (use.getOwner() != consumer)
        continue;
      AffineMap read = consumer.getMatchingIndexingMap(&use);
      if (!read.isPermutation() || !written.isProjectedPermutation())
        return std::nullopt;
      SmallVector<unsigned> paired(consumer.getNumLoops());
      for (unsigned dim = 0; dim < read.getNumResults(); ++dim)
        paired[read.getDimPosition(dim)] = written.getDimPosition(dim);
      if (loops && *loops != paired)
        return std::nullopt;
      loops = std::move(paired);
    }
  }
  return loops;
}

/// Whether any part of `value` can be had without computing the rest.
static bool isLeaf(Value value) {
  if (!isa<ShapedType>(value.getType()))
    return true;
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    return isLeaf(fill.getOutputs().front());
  return isa_and_nonnull<bufferization::ToTensorOp, tensor::EmptyOp>(
      value.getDefiningOp());
}

/// Whether `loop` does nothing but carry the results of `root` around.
static bool isReductionLoop(scf::ForOp loop, linalg::GenericOp root) {
  return loop && llvm::equal(loop.getYieldedValues(), root.getResults()) &&
         llvm::equal(loop.getRegionIterArgs(), root.getDpsInits());
}

/// Whether the ops of `computation` use only leaves and each other, and are
/// used only by each other and by the stores.
static bool isClosed(Computation &computation) {
  Operation *rootOp = computation.getRootResults().front().getOwner();
  linalg::GenericOp epilogue = computation.epilogue;
  if (!llvm::all_of(computation.root.getInputs(), isLeaf) ||
      !llvm::all_of(computation.getRootInits(), isLeaf))
    return false;
  if (epilogue && (epilogue->getBlock() != rootOp->getBlock() ||
                   !llvm::all_of(epilogue->getOperands(), [&](Value operand) {
                     return isLeaf(operand) ||
                            operand.getDefiningOp() == rootOp;
                   })))
    return false;

  size_t storedResults = 0;
  for (Operation *op : {rootOp, epilogue.getOperation()}) {
    if (!op)
      continue;
    for (Operation *user : op->getUsers()) {
      if (user == epilogue)
        continue;
      auto store = dyn_cast<MaterializeInDestinationOp>(user);
      if (!store || store->getBlock() != op->getBlock() ||
          !isa<MemRefType>(store.getDest().getType()))
        return false;
      ++storedResults;
    }
  }
  return storedResults > 0 && storedResults == computation.stores.size();
}

std::optional<Computation> cg::matchComputation(gpu::LaunchOp launch) {
  if (!hasOneThread(launch))
    return std::nullopt;
  Computation computation;
  SmallVector<linalg::GenericOp> generics;
  for (Operation *op : collectKernelOps<Operation *>(launch)) {
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      generics.push_back(generic);
    else if (auto store = dyn_cast<MaterializeInDestinationOp>(op))
      computation.stores.push_back(store);
    // Any other effect would be repeated by each thread.
    else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
             !op->hasTrait<OpTrait::IsTerminator>() &&
             !wouldOpBeTriviallyDead(op))
      return std::nullopt;
  }
  if (generics.empty() || generics.size() > 2 ||
      !llvm::all_of(generics, [](linalg::GenericOp op) {
        return op.hasPureTensorSemantics() && isTileable(op);
      }))
    return std::nullopt;

  computation.root = generics.front();
  auto parent = dyn_cast<scf::ForOp>(computation.root->getParentOp());
  if (isReductionLoop(parent, computation.root))
    computation.loop = parent;
  if (generics.size() == 2) {
    computation.epilogue = generics.back();
    std::optional<SmallVector<unsigned>> loops = matchEpilogue(
        computation.root, computation.getRootResults(), computation.epilogue);
    if (!loops)
      return std::nullopt;
    computation.epilogueLoops = std::move(*loops);
  }
  if (!isClosed(computation))
    return std::nullopt;
  return computation;
}

LogicalResult cg::checkTileRank(gpu::LaunchOp launch, Computation &computation,
                                StrategyAttr strategy) {
  unsigned loops = computation.root.getNumLoops();
  if (strategy.getTile().size() == loops)
    return success();
  return emitError(launch.getLoc())
         << "the strategy has " << strategy.getTile().size()
         << " tile sizes, but the kernel has " << loops << " loops";
}

LogicalResult cg::forEachPlannedKernel(
    func::FuncOp function,
    function_ref<LogicalResult(gpu::LaunchOp, PlannedComputation &)> visit) {
  return forEachKernel(function, [&](gpu::LaunchOp launch) -> LogicalResult {
    StrategyAttr strategy = getStrategy(launch);
    std::optional<Computation> computation =
        strategy ? matchComputation(launch) : std::nullopt;
    if (!computation)
      return success();
    if (failed(checkTileRank(launch, *computation, strategy)))
      return failure();
    PlannedComputation planned{std::move(*computation), strategy};
    if (failed(visit(launch, planned)))
      return failure();
    eraseDeadOps(launch);
    return success();
  });
}
