#include "Passes.h"

#include "GatherPacks.h"
#include "Generics.h"
#include "PartialWrites.h"
#include "Passes/Plan/LoopRoles.h"
#include "Producers.h"
#include "TensorOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

namespace cg {
#define GEN_PASS_DEF_DECOMPOSETOGENERICSPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  // Upstream gives the output the type of the input.
  Value output = rewriter.createOrFold<tensor::CastOp>(
      op.getLoc(), op.getInput().getType(), op.getOutput());
  rewriter.modifyOpInPlace(op, [&] { op.getOutputMutable().assign(output); });
  // This cannot fail.
  Value result = op.decomposeOperation(rewriter)->front();
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op->getResult(0).getType(), result));
  return success();
}

static LogicalResult decomposePack(linalg::PackOp op,
                                   PatternRewriter &rewriter) {
  if (ShapedType::isDynamicShape(op.getStaticInnerTiles()))
    return gatherPack(op, rewriter);
  return linalg::lowerPack(rewriter, op);
}

static LogicalResult decomposeUnPack(linalg::UnPackOp op,
                                     PatternRewriter &rewriter) {
  if (ShapedType::isDynamicShape(op.getStaticInnerTiles()))
    return gatherUnPack(op, rewriter);
  return linalg::lowerUnPack(rewriter, op);
}

static LogicalResult decomposeGenerate(tensor::GenerateOp op,
                                       PatternRewriter &rewriter) {
  return linalg::rewriteInDestinationPassingStyle(rewriter, op);
}

static LogicalResult decomposeSplat(tensor::SplatOp op,
                                    PatternRewriter &rewriter) {
  rewriter.replaceOp(op, createFilled(rewriter, op.getLoc(), op.getType(),
                                      op.getDynamicSizes(), op.getInput()));
  return success();
}

/// A fill travels into the kernel that uses it; a constant would be a buffer.
static LogicalResult decomposeSplatConstant(arith::ConstantOp op,
                                            PatternRewriter &rewriter) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat || !isa<RankedTensorType>(op.getType()) ||
      !splat.getElementType().isIntOrIndexOrFloat() ||
      llvm::none_of(op->getUsers(), llvm::IsaPred<linalg::LinalgOp>))
    return failure();
  Value scalar = arith::ConstantOp::create(rewriter, op.getLoc(),
                                           splat.getSplatValue<TypedAttr>());
  rewriter.replaceOp(
      op, createFilled(rewriter, op.getLoc(), op.getType(), {}, scalar));
  return success();
}

/// Reads an input that cannot be tiled from inside the body instead.
static LogicalResult gatherIrregularInput(linalg::GenericOp op,
                                          PatternRewriter &rewriter) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    BlockArgument argument = op.getMatchingBlockArgument(input);
    if (isTileable(map) || !isa<RankedTensorType>(input->get().getType()) ||
        argument.use_empty() || !op.canOpOperandsBeDropped({input}))
      continue;
    Location loc = op.getLoc();
    rewriter.setInsertionPointToStart(op.getBody());
    SmallVector<Value> point, indices;
    for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
      point.push_back(linalg::IndexOp::create(rewriter, loc, loop));
    for (unsigned dim = 0; dim < map.getNumResults(); ++dim)
      indices.push_back(affine::AffineApplyOp::create(
          rewriter, loc, map.getSubMap({dim}), point));
    Value element =
        tensor::ExtractOp::create(rewriter, loc, input->get(), indices);
    rewriter.modifyOpInPlace(
        op, [&] { rewriter.replaceAllUsesWith(argument, element); });
    return success();
  }
  return failure();
}

/// Upstream folds only an exact truncation. The f64 constants of an exporter
/// would then reach targets that lack the type.
static LogicalResult roundConstant(arith::TruncFOp op,
                                   PatternRewriter &rewriter) {
  auto type = dyn_cast<FloatType>(op.getType());
  FloatAttr wide;
  if (!type || type.getWidth() < 16 || op.getRoundingmode() ||
      !matchPattern(op.getIn(), m_Constant(&wide)))
    return failure();
  APFloat value = wide.getValue();
  bool inexact = false;
  value.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &inexact);
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op,
                                                 FloatAttr::get(type, value));
  return success();
}

/// The addition joins the epilogue, where the broadcast takes no buffer.
static LogicalResult addBiasAfterwards(linalg::GenericOp op,
                                       PatternRewriter &rewriter) {
  return detachBias(rewriter, op);
}

/// CSE compares pairwise the ops that differ only in their bodies. Where those
/// may be many, their constants become operands until fusion.
static void passConstantsAsInputs(linalg::GenericOp op) {
  constexpr unsigned manyUsers = 256;
  if (!asElementwise(op) || llvm::none_of(op.getInputs(), [](Value input) {
        return input.hasNUsesOrMore(manyUsers);
      }))
    return;
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getRegion(), captured);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (Value scalar : captured) {
    if (!scalar.getType().isIntOrFloat() || !matchPattern(scalar, m_Constant()))
      continue;
    unsigned position = op.getNumDpsInputs();
    op.getInputsMutable().append(scalar);
    maps.insert(maps.begin() + position,
                AffineMap::get(op.getNumLoops(), 0, op.getContext()));
    replaceAllUsesInRegionWith(scalar,
                               op.getBody()->insertArgument(
                                   position, scalar.getType(), scalar.getLoc()),
                               op.getRegion());
  }
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
}

namespace {
struct GeneralizeNamedOp final : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (isa<linalg::FillOp, linalg::GenericOp>(op))
      return failure();
    SmallVector<NamedAttribute> hints = getHints(op);
    FailureOr<linalg::GenericOp> generic =
        linalg::generalizeNamedOp(rewriter, op);
    if (succeeded(generic))
      for (NamedAttribute hint : hints)
        (*generic)->setAttr(hint.getName(), hint.getValue());
    return generic;
  }
};

struct DecomposeToGenerics final
    : cg::impl::DecomposeToGenericsPassBase<DecomposeToGenerics> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(decomposeSoftmax)
        .add(decomposePack)
        .add(decomposeUnPack)
        .add(decomposeGenerate)
        .add(decomposeSplat)
        .add(decomposeSplatConstant)
        .add(gatherIrregularInput)
        .add(addBiasAfterwards)
        .add(roundConstant)
        .add<GeneralizeNamedOp>(&getContext());
    addPartialWriteDecompositions(patterns);
    addTensorDecompositions(patterns);
    linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
    tensor::populateDecomposeTensorConcatPatterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
    getOperation().walk(passConstantsAsInputs);
  }
};
} // namespace
