#include "Passes.h"

#include "GenericCleanups.h"
#include "Generics.h"
#include "Passes/Plan/LoopRoles.h"
#include "Producers.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_PROPAGATERESHAPESPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The hints of a pasted dispatch count the loops that it has.
static bool mayChangeLoops(Operation *op) {
  return isTopLevel(op) && !op->hasAttr(CgDialect::tileHintAttrName) &&
         !op->hasAttr(CgDialect::threadsHintAttrName);
}

static linalg::GenericOp asReshapable(Operation *op) {
  linalg::GenericOp elementwise = asElementwise(op);
  return elementwise && mayChangeLoops(op) ? elementwise : nullptr;
}

/// Whether a window of `op` would be a plain loop without the loops of size 1,
/// yet not cover its dimension. linalg allows such slack only in a window.
static bool needsUnitLoops(linalg::GenericOp op) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  Builder builder(op);
  SmallVector<AffineExpr> remaining;
  for (auto [loop, extent] : llvm::enumerate(extents))
    remaining.push_back(extent == 1 ? builder.getAffineConstantExpr(0)
                                    : builder.getAffineDimExpr(loop));
  for (OpOperand &operand : op->getOpOperands())
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand))) {
      auto loop = dyn_cast<AffineDimExpr>(expr.replaceDims(remaining));
      if (loop && !isa<AffineDimExpr>(expr) &&
          (ShapedType::isDynamic(size) || size != extents[loop.getPosition()]))
        return true;
    }
  return false;
}

/// Dimensions of size 1 make ops on the same elements differ in their loops. A
/// contraction keeps its own, as a tile may span one.
static void dropUnitLoops(func::FuncOp function) {
  auto ops = llvm::to_vector(function.getOps<linalg::GenericOp>());
  if (ops.size() < 2)
    return;
  IRRewriter rewriter(function.getContext());
  for (linalg::GenericOp op : ops) {
    if (!op.hasPureTensorSemantics() || !mayChangeLoops(op) ||
        matchContraction(op) || needsUnitLoops(op))
      continue;
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::DropUnitDimsResult> dropped =
        linalg::dropUnitDims(rewriter, op, linalg::ControlDropUnitDims());
    if (succeeded(dropped))
      rewriter.replaceOp(op, dropped->replacements);
  }
}

/// Whether `op` is in an epilogue with the loops that it has now.
static bool followsRootDirectly(linalg::GenericOp op) {
  return llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
    return !isReshape(input->get().getDefiningOp()) &&
           op.getMatchingIndexingMap(input).isPermutation() &&
           continuesEpilogue(input->get());
  });
}

/// Whether the user of `operand`, a reshape, should take the shape before it.
static bool shouldSink(OpOperand *operand, bool onlyIntoEpilogue) {
  linalg::GenericOp user = asReshapable(operand->getOwner());
  if (!user || !user.isDpsInput(operand) || followsRootDirectly(user) ||
      !user.getMatchingIndexingMap(operand).isPermutation())
    return false;
  if (continuesEpilogue(operand->get()))
    return true;
  return !onlyIntoEpilogue && !isInEpilogue(user) &&
         asElementwise(skipReshapes(operand->get()).getDefiningOp());
}

/// The elementwise op before `reshape`, if it can fuse into the ops after it
/// and has no better place.
static linalg::GenericOp getLooseProducer(Operation *reshape) {
  linalg::GenericOp producer =
      asReshapable(reshape->getOperand(0).getDefiningOp());
  if (!producer || !producer->hasOneUse() || isInEpilogue(producer))
    return nullptr;
  auto canAbsorb = [&](Operation *op) {
    auto user = dyn_cast<linalg::GenericOp>(op);
    return isReshape(op) ||
           (user && (isFreeToRepeat(producer) || !matchContraction(user)));
  };
  return llvm::all_of(reshape->getUsers(), canAbsorb) ? producer : nullptr;
}

/// Collapsing a slice would copy it.
static bool readsSlice(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    return skipReshapes(operand).getDefiningOp<tensor::ExtractSliceOp>();
  });
}

static bool shouldCollapseUser(OpOperand *operand) {
  return !readsSlice(operand->getOwner()) &&
         shouldSink(operand, /*onlyIntoEpilogue=*/true);
}

static bool shouldCollapse(OpOperand *operand) {
  if (!isReshape(operand->getOwner()))
    return shouldCollapseUser(operand);
  linalg::GenericOp producer = getLooseProducer(operand->getOwner());
  return producer && !readsSlice(producer);
}

/// Whether a root op can take in the producer behind `operand` by splitting
/// only loops that its strategy does not need whole, such as attention heads.
static bool splitsOnlyBatches(OpOperand *operand) {
  linalg::GenericOp root = asRoot(operand->getOwner());
  auto collapse = operand->get().getDefiningOp<tensor::CollapseShapeOp>();
  if (!root || !collapse || !mayChangeLoops(root) || !root.isDpsInput(operand))
    return false;
  linalg::GenericOp producer = asElementwise(collapse.getSrc().getDefiningOp());
  std::optional<Contraction> contraction = matchContraction(root);
  if (!producer || (contraction && !isFreeToRepeat(producer)))
    return false;
  SmallVector<unsigned> whole;
  root.getReductionDims(whole);
  if (contraction)
    whole.append({contraction->m, contraction->n});
  for (auto [group, expr] :
       llvm::zip(collapse.getReassociationIndices(),
                 root.getMatchingIndexingMap(operand).getResults()))
    for (unsigned loop : whole)
      if (group.size() > 1 && expr.isFunctionOfDim(loop))
        return false;
  return true;
}

static bool shouldExpand(OpOperand *operand) {
  if (isReshape(operand->getOwner()))
    return getLooseProducer(operand->getOwner()) != nullptr;
  return splitsOnlyBatches(operand) ||
         shouldSink(operand, /*onlyIntoEpilogue=*/false);
}

/// Computes only the part of an elementwise op that is used.
static LogicalResult sliceProducer(tensor::ExtractSliceOp slice,
                                   PatternRewriter &rewriter) {
  linalg::GenericOp producer = asReshapable(slice.getSource().getDefiningOp());
  if (!producer || !producer->hasOneUse() || !isTopLevel(slice) ||
      !slice.hasUnitStride() || slice.getDroppedDims().any() ||
      !slice.getType().hasStaticShape() ||
      slice.getType().getNumElements() == 0 || producer.hasDynamicShape() ||
      !cast<linalg::LinalgOp>(*producer).hasOnlyProjectedPermutations() ||
      !isTileable(producer) || isInEpilogue(producer))
    return failure();
  auto result = cast<OpResult>(slice.getSource());
  AffineMap toLoops =
      inversePermutation(producer.getIndexingMapMatchingResult(result));
  auto part = cast<TilingInterface>(*producer).getTiledImplementation(
      rewriter,
      applyPermutationMap<OpFoldResult>(toLoops, slice.getMixedOffsets()),
      applyPermutationMap<OpFoldResult>(toLoops, slice.getMixedSizes()));
  rewriter.replaceOp(slice, part->tiledValues[result.getResultNumber()]);
  return success();
}

/// Pads a tensor before it is transposed, so that a convolution can take the
/// transposition into its indexing.
static LogicalResult padBeforeTransposing(tensor::PadOp pad,
                                          PatternRewriter &rewriter) {
  linalg::GenericOp move = asReshapable(pad.getSource().getDefiningOp());
  Value padding = pad.getConstantPaddingValue();
  if (!move || !padding || padding.getParentRegion() == &pad.getRegion() ||
      !onlyMovesElements(move) || isInEpilogue(move) || !pad->hasOneUse() ||
      !pad.getType().hasStaticShape())
    return failure();
  SmallVector<AffineMap> maps = move.getIndexingMapsArray();
  OpOperand &use = *pad->use_begin();
  linalg::GenericOp user = asRoot(use.getOwner());
  if (!user || !maps[0].isPermutation() || maps[0].isEmpty())
    return failure();
  AffineMap toSource = maps[0].compose(inversePermutation(maps[1]));
  AffineMap read = toSource.compose(user.getMatchingIndexingMap(&use));
  if (!isa<AffineDimExpr>(read.getResults().back()))
    return failure();

  Location loc = pad.getLoc();
  RankedTensorType type = pad.getType();
  Value padded = tensor::PadOp::create(
      rewriter, loc,
      type.clone(applyPermutationMap<int64_t>(toSource, type.getShape())),
      move.getInputs().front(),
      applyPermutationMap<OpFoldResult>(toSource, pad.getMixedLowPad()),
      applyPermutationMap<OpFoldResult>(toSource, pad.getMixedHighPad()),
      padding);
  Value empty = tensor::EmptyOp::create(rewriter, loc, type, ValueRange());
  rewriter.replaceOp(
      pad, createElementMove(rewriter, move.getLoc(), padded, toSource, empty));
  return success();
}

namespace {
struct PropagateReshapes final
    : cg::impl::PropagateReshapesPassBase<PropagateReshapes> {
  LogicalResult initialize(MLIRContext *context) override {
    auto getCleanups = [&] {
      RewritePatternSet patterns(context);
      tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
      tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
      linalg::FillOp::getCanonicalizationPatterns(patterns, context);
      // It takes an insertion to have strides of 1.
      llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
        return pattern->getDebugName().ends_with("FoldInsertPadIntoFill");
      });
      tensor::populateFoldTensorEmptyPatterns(patterns);
      memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
      return patterns;
    };
    RewritePatternSet first = getCleanups(), down = getCleanups(),
                      up = getCleanups(), downAgain = getCleanups();
    // An init that is never read, or an input given twice, would count as a
    // second user. Fills stay operands for now, since CSE compares pairwise the
    // ops that differ only in their bodies.
    addOperandCleanups(first);
    linalg::populateFoldReshapeOpsByCollapsingPatterns(down, shouldCollapse);
    linalg::populateFoldReshapeOpsByExpansionPatterns(up, shouldExpand);
    linalg::populateFoldReshapeOpsByCollapsingPatterns(downAgain,
                                                       shouldCollapseUser);
    rounds = {std::move(first.add(sliceProducer)), std::move(down),
              std::move(up.add(padBeforeTransposing)), std::move(downAgain)};
    return success();
  }

  void runOnOperation() override {
    dropUnitLoops(getOperation());
    // Each round moves ranks one way, and so comes to an end. Together they
    // would undo each other.
    for (const FrozenRewritePatternSet &patterns : rounds)
      (void)applyPatternsGreedily(
          getOperation(), patterns,
          GreedyRewriteConfig().setUseTopDownTraversal());
  }

  std::array<FrozenRewritePatternSet, 4> rounds;
};
} // namespace
