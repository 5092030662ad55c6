// Recognizing a computation.

#include "Computation.h"

#include "LoopRoles.h"
#include "Passes/Kernel/Kernels.h"

using namespace mlir;
using namespace cg;
using bufferization::MaterializeInDestinationOp;

ResultRange Computation::getRootResults() {
  return loop ? loop.getResults() : root.getResults();
}

OperandRange Computation::getRootInits() {
  return loop ? loop.getInitArgs() : root.getDpsInits();
}

SmallVector<linalg::GenericOp> Computation::getOps() {
  SmallVector<linalg::GenericOp> ops(llvm::make_first_range(statistics));
  ops.push_back(root);
  if (epilogue)
    ops.push_back(epilogue);
  return ops;
}

SmallVector<unsigned> Computation::getRootLoops(linalg::GenericOp op) {
  for (auto &[statistic, loops] : statistics)
    if (statistic == op)
      return loops;
  CG_ASSERT(op == root || op == epilogue);
  return op == epilogue ? epilogueLoops
                        : llvm::to_vector(llvm::seq(root.getNumLoops()));
}

SmallVector<unsigned> Computation::getSharedLoops() {
  return llvm::filter_to_vector(getParallelLoops(root), [&](unsigned shared) {
    return !llvm::is_contained(rowLoops, shared);
  });
}

std::optional<unsigned> Computation::getInnermostLoop() {
  for (linalg::GenericOp op : getOps())
    if (OpOperand *input = getLargestInput(op);
        input && op.getNumReductionLoops() != 0)
      for (auto [own, other] : llvm::enumerate(getRootLoops(op)))
        if (isInnermostFor(op, input, own))
          return other;
  return std::nullopt;
}

AffineMap Computation::getRootMap(OpOperand *operand) {
  auto op = cast<linalg::GenericOp>(operand->getOwner());
  return op.getMatchingIndexingMap(operand).compose(
      AffineMap::getMultiDimMapWithTargets(root.getNumLoops(), getRootLoops(op),
                                           root.getContext()));
}

AffineMap Computation::getStoreMap(MaterializeInDestinationOp store) {
  auto result = cast<OpResult>(store.getSource());
  auto op = result.getOwner() == loop
                ? root
                : cast<linalg::GenericOp>(result.getOwner());
  return getRootMap(op.getDpsInitOperand(result.getResultNumber()));
}

/// The ops that define the tensors of `computation`, in program order.
static SmallVector<Operation *> getDefiningOps(Computation &computation) {
  return llvm::map_to_vector(computation.getOps(), [&](Operation *op) {
    return op == computation.root && computation.loop ? computation.loop : op;
  });
}

void Computation::erase() {
  for (MaterializeInDestinationOp store : stores)
    store.erase();
  SmallVector<Operation *> ops = getDefiningOps(*this);
  for (Operation *op : llvm::reverse(ops)) {
    CG_ASSERT(op->use_empty() && "only its stores use a computation");
    op->erase();
  }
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
  while (auto fill = value.getDefiningOp<linalg::FillOp>())
    value = fill.getOutputs().front();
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
  SmallVector<Operation *> ops = getDefiningOps(computation);
  auto isAvailable = [&](Value value) {
    return isLeaf(value) || llvm::is_contained(ops, value.getDefiningOp());
  };
  size_t storedResults = 0;
  for (auto [generic, op] : llvm::zip_equal(computation.getOps(), ops)) {
    if (op->getBlock() != ops.front()->getBlock() ||
        !llvm::all_of(generic.getInputs(), isAvailable) ||
        !llvm::all_of(op->getOperands(), isAvailable))
      return false;
    for (Operation *user : op->getUsers()) {
      if (llvm::is_contained(ops, user))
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

/// Gives each of `generics`, which are in program order, its role.
static LogicalResult assignRoles(Computation &computation,
                                 ArrayRef<linalg::GenericOp> generics,
                                 bool endsInEpilogue) {
  if (endsInEpilogue)
    computation.epilogue = generics.consume_back();
  if (generics.empty())
    return failure();
  computation.root = generics.consume_back();
  auto parent = dyn_cast<scf::ForOp>(computation.root->getParentOp());
  if (isReductionLoop(parent, computation.root))
    computation.loop = parent;
  if (endsInEpilogue) {
    std::optional<SmallVector<unsigned>> loops = matchEpilogue(
        computation.root, computation.getRootResults(), computation.epilogue);
    if (!loops ||
        (!generics.empty() && computation.root.getNumReductionLoops() == 0))
      return failure();
    computation.epilogueLoops = std::move(*loops);
  }
  for (linalg::GenericOp op : llvm::reverse(generics))
    if (failed(computation.addStatistic(op)))
      return failure();
  return success(isClosed(computation));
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
  if (generics.empty() || !llvm::all_of(generics, [](linalg::GenericOp op) {
        return op.hasPureTensorSemantics() && isTileable(op);
      }))
    return std::nullopt;
  for (bool endsInEpilogue : {true, false})
    if (Computation trial = computation;
        succeeded(assignRoles(trial, generics, endsInEpilogue)))
      return trial;
  return std::nullopt;
}

LogicalResult cg::checkTile(gpu::LaunchOp launch, Computation &computation,
                            StrategyAttr strategy) {
  ArrayRef<int64_t> tile = strategy.getTile();
  SmallVector<int64_t> extents = computation.root.getStaticLoopRanges();
  if (tile.size() != extents.size())
    return emitError(launch.getLoc())
           << "the strategy has " << tile.size()
           << " tile sizes, but the kernel has " << extents.size() << " loops";
  for (unsigned loop : computation.rowLoops)
    if (tile[loop] != 0 && tile[loop] < extents[loop])
      return emitError(launch.getLoc())
             << "the kernel works on whole rows, so the tile must cover all "
             << extents[loop] << " steps of loop " << loop;
  return success();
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
    if (failed(checkTile(launch, *computation, strategy)))
      return failure();
    PlannedComputation planned{std::move(*computation), strategy};
    if (failed(visit(launch, planned)))
      return failure();
    eraseDeadOps(launch);
    return success();
  });
}
