#include "Passes.h"

#include "CutBody.h"
#include "FusedOp.h"
#include "GenericCleanups.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/VectorObstacles.h"
#include "Producers.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_FUSEELEMENTWISEPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// How many of the two factors have adjacent elements along a tile.
static int countWideFactors(linalg::LinalgOp op, Contraction contraction) {
  return llvm::count_if(
      ArrayRef{contraction.lhs, contraction.rhs}, [&](OpOperand *factor) {
        ArrayRef<AffineExpr> exprs =
            op.getMatchingIndexingMap(factor).getResults();
        if (exprs.empty())
          return false;
        auto dim = dyn_cast<AffineDimExpr>(exprs.back());
        return dim &&
               llvm::is_contained({contraction.m, contraction.n, contraction.k},
                                  dim.getPosition());
      });
}

/// Whether `fused` keeps the matrix units and wide accesses of `consumer`.
static bool keepsContraction(linalg::GenericOp consumer,
                             linalg::GenericOp fused) {
  std::optional<Contraction> before = matchContraction(consumer);
  if (!before)
    return true;
  std::optional<Contraction> after = matchContraction(fused);
  return after && after->multipliesHalves() >= before->multipliesHalves() &&
         countWideFactors(fused, *after) >= countWideFactors(consumer, *before);
}

/// Whether the consumer would lose more than a kernel's launch is worth.
static bool slowsConsumer(Fusion fusion) {
  linalg::GenericOp producer = fusion.producer, consumer = fusion.consumer;
  if (isFreeToRepeat(producer))
    return false;
  // A window would compute each element many times over.
  if (!fusion.loops.isProjectedPermutation(/*allowZeroInResults=*/true))
    return true;
  // Inside a kernel, there is no other place for the producer.
  if (!isTopLevel(consumer))
    return false;
  bool repeats = !fusion.loops.isPermutation();
  if (suitsVectors(producer))
    return repeats && isInEpilogue(producer);
  return repeats || (!findBodyObstacle(consumer) &&
                     (asRoot(consumer) || isInEpilogue(consumer)));
}

/// Whether each user had better compute `op` for itself: that reads no more
/// than its result would, and a reduction keeps the users in separate kernels.
static bool isWorthRepeating(linalg::GenericOp op) {
  constexpr size_t maxOps = 16;
  if (op.getBody()->getOperations().size() > maxOps || !suitsVectors(op) ||
      op.getNumResults() != 1 || isInEpilogue(op))
    return false;
  int64_t readBytes = 0;
  for (OpOperand *input : op.getDpsInputOperands())
    if (op.getMatchingIndexingMap(input).isPermutation())
      readBytes += getByteSize(getElementTypeOrSelf(input->get()));
  auto canRepeat = [](OpOperand &use) {
    auto user = dyn_cast<linalg::GenericOp>(use.getOwner());
    return user && user.isDpsInput(&use) && !matchContraction(user) &&
           user.getMatchingIndexingMap(&use).isPermutation();
  };
  return readBytes <= getByteSize(getElementTypeOrSelf(op.getResult(0))) &&
         llvm::all_of(op->getUses(), canRepeat) &&
         (readBytes == 0 || llvm::any_of(op->getUsers(), asRoot));
}

/// Whether `op` can be computed as late as `consumer`. `reshapes` gains those
/// of its results.
static bool canWaitFor(Operation *op, Operation *consumer,
                       SmallVectorImpl<Operation *> &reshapes) {
  for (Value result : op->getResults())
    for (OpOperand *use : getUsesThroughReshapes(result, reshapes)) {
      Operation *user =
          consumer->getBlock()->findAncestorOpInBlock(*use->getOwner());
      if (user == consumer ? use->get() != result
                           : !user || user->isBeforeInBlock(consumer))
        return false;
    }
  return true;
}

namespace {
/// What is done about a producer that has other users, in the order of trial.
enum class Sharing : uint8_t { None, Repeat, KeepResult };

class Fuser {
public:
  Fuser(Sharing sharing, unsigned maxOperands, unsigned maxBodyOps)
      : sharing(sharing), maxOperands(maxOperands), maxBodyOps(maxBodyOps) {}

  /// Returns the op that replaces `consumer`, or null.
  linalg::GenericOp fuseAnyProducer(linalg::GenericOp consumer) {
    if (!consumer.hasPureTensorSemantics())
      return nullptr;
    for (OpOperand *input : consumer.getDpsInputOperands()) {
      if (linalg::GenericOp fused = fuseProducer(consumer, input))
        return fused;
      if (linalg::GenericOp fused = fuseSibling(consumer, input))
        return fused;
    }
    return nullptr;
  }

private:
  /// An op that only moves elements makes no body longer.
  bool fitOneBody(linalg::GenericOp first, linalg::GenericOp second) const {
    auto count = [](linalg::GenericOp op) {
      return op.getBody()->getOperations().size() - 1;
    };
    size_t a = count(first), b = count(second);
    return a == 0 || b == 0 || a + b <= maxBodyOps;
  }

  linalg::GenericOp fuseProducer(linalg::GenericOp consumer, OpOperand *input) {
    linalg::GenericOp producer = asElementwise(input->get().getDefiningOp());
    if (!producer || producer->getBlock() != consumer->getBlock() ||
        !fitOneBody(producer, consumer))
      return nullptr;
    std::optional<Fusion> fusion = planFusion(
        producer,
        producer.getIndexingMapMatchingResult(cast<OpResult>(input->get())),
        consumer, consumer.getMatchingIndexingMap(input));
    if (!fusion || slowsConsumer(*fusion))
      return nullptr;
    if (llvm::all_of(producer->getUsers(),
                     [&](Operation *user) { return user == consumer; }) ||
        isFreeToRepeat(producer) ||
        (sharing == Sharing::Repeat && isWorthRepeating(producer)))
      return apply(*fusion, {});
    return sharing == Sharing::KeepResult ? merge(*fusion) : nullptr;
  }

  /// A root op has one epilogue, so its elementwise users become one op.
  linalg::GenericOp fuseSibling(linalg::GenericOp consumer, OpOperand *input) {
    if (sharing != Sharing::KeepResult || !asRoot(input->get().getDefiningOp()))
      return nullptr;
    OpOperand *nearest = nullptr;
    for (OpOperand &use : input->get().getUses()) {
      linalg::GenericOp user = asElementwise(use.getOwner());
      if (user && user->getBlock() == consumer->getBlock() &&
          user->isBeforeInBlock(consumer) &&
          user.getMatchingIndexingMap(&use).isPermutation() &&
          (!nearest || nearest->getOwner()->isBeforeInBlock(user)))
        nearest = &use;
    }
    if (!nearest)
      return nullptr;
    auto sibling = cast<linalg::GenericOp>(nearest->getOwner());
    if (!fitOneBody(sibling, consumer))
      return nullptr;
    std::optional<Fusion> fusion =
        planFusion(sibling, sibling.getMatchingIndexingMap(nearest), consumer,
                   consumer.getMatchingIndexingMap(input));
    return fusion ? merge(*fusion) : nullptr;
  }

  linalg::GenericOp merge(Fusion fusion) {
    SmallVector<Operation *> reshapes;
    if (!asElementwise(fusion.consumer) || !fusion.loops.isPermutation() ||
        suitsVectors(fusion.producer) != suitsVectors(fusion.consumer) ||
        !canWaitFor(fusion.producer, fusion.consumer, reshapes))
      return nullptr;
    fusion.keepsProducer = true;
    return apply(fusion, reshapes);
  }

  linalg::GenericOp apply(Fusion fusion, ArrayRef<Operation *> reshapes) {
    linalg::GenericOp producer = fusion.producer, consumer = fusion.consumer;
    OwningOpRef<linalg::GenericOp> trial = buildFusedOp(fusion);
    if (!trial || !keepsContraction(consumer, *trial) ||
        (isTopLevel(consumer) &&
         trial.get()->getNumOperands() >
             std::max(maxOperands, consumer->getNumOperands())))
      return nullptr;
    linalg::GenericOp fused = trial.release();
    OpBuilder(consumer).insert(fused);
    for (Operation *reshape : reshapes)
      if (reshape->getBlock() == consumer->getBlock() &&
          reshape->isBeforeInBlock(consumer))
        reshape->moveBefore(consumer);
    unsigned own = consumer.getNumResults();
    consumer->replaceAllUsesWith(fused.getResults().take_front(own));
    consumer.erase();
    if (fusion.keepsProducer)
      producer->replaceAllUsesWith(fused.getResults().drop_front(own));
    if (producer->use_empty())
      producer.erase();
    return fused;
  }

  Sharing sharing;
  unsigned maxOperands, maxBodyOps;
};
} // namespace

/// Has a contraction produce its result in the order in which its epilogue
/// stores it, since the result's last dimension decides the layout of a tile.
static void matchStoreOrder(linalg::GenericOp root) {
  if (!asRoot(root) || !root->hasOneUse() || !matchContraction(root))
    return;
  OpOperand &use = *root->use_begin(), *init = root.getDpsInitOperand(0);
  linalg::GenericOp user = asElementwise(use.getOwner());
  if (!user || !user.isDpsInput(&use) ||
      !init->get().getDefiningOp<linalg::FillOp>())
    return;
  AffineMap read = user.getMatchingIndexingMap(&use);
  AffineMap stored = user.getIndexingMapMatchingResult(user->getResult(0));
  if (!read.isPermutation() ||
      read.getResults().back() == stored.getResults().back())
    return;

  AffineMap reorder = stored.compose(inversePermutation(read));
  OpBuilder builder(root);
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, root.getLoc(), init->get());
  Value empty = tensor::EmptyOp::create(
      builder, root.getLoc(), applyPermutationMap<OpFoldResult>(reorder, sizes),
      getElementTypeOrSelf(init->get()));
  auto setMap = [&](linalg::GenericOp op, OpOperand &operand, AffineMap map) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[operand.getOperandNumber()] = map;
    op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  };
  setMap(root, *init, reorder.compose(root.getMatchingIndexingMap(init)));
  setMap(user, use, stored);
  init->set(fillLike(builder, init->get(), empty));
  root.getResult(0).setType(empty.getType());
}

namespace {
struct FuseElementwise final
    : cg::impl::FuseElementwisePassBase<FuseElementwise> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet patterns(context);
    addOperandCleanups(patterns);
    addFillInlining(patterns);
    // A size query would count as a second consumer.
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    tensor::populateFoldTensorEmptyPatterns(patterns);
    cleanups = std::move(patterns);
    return success();
  }

  void runOnOperation() override {
    // Only Vulkan gives a kernel few buffers.
    constexpr unsigned plentyOfOperands = 48;
    const Target *target = findTargetOf(getOperation());
    bool hasPlenty = target && target->api != Api::Vulkan;
    for (auto op : llvm::to_vector(getOperation().getOps<linalg::GenericOp>()))
      cutBody(op, maxBodyOps, hasPlenty ? plentyOfOperands : maxOperands);
    for (Sharing sharing :
         {Sharing::None, Sharing::Repeat, Sharing::KeepResult}) {
      cleanUp();
      Fuser fuser(sharing, maxOperands, maxBodyOps);
      // Fusion erases only the op at hand and earlier ones.
      for (linalg::GenericOp op : listOps<linalg::GenericOp>(getOperation()))
        while (op)
          op = fuser.fuseAnyProducer(op);
    }
    cleanUp();
    llvm::for_each(listOps<linalg::GenericOp>(getOperation()), matchStoreOrder);
    eraseDeadOps(getOperation());
  }

  /// Stopping short of a fixed point only leaves less to fuse.
  void cleanUp() {
    (void)applyPatternsGreedily(getOperation(), cleanups,
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }

  FrozenRewritePatternSet cleanups;
};
} // namespace
