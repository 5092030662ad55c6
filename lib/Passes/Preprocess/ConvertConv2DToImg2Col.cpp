#include "Passes.h"

#include "Generics.h"
#include "InputContractions.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Tiling.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace cg {
#define GEN_PASS_DEF_CONVERTCONV2DTOIMG2COLPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static ReassociationIndices getLoopsOf(AffineMap map) {
  ReassociationIndices loops;
  for (AffineExpr expr : map.getResults())
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      loops.push_back(dim.getPosition());
  return loops;
}

namespace {
/// The loops of a convolution, in the groups that a matmul has one loop for.
struct ConvolutionLoops {
  /// Batches and groups.
  ReassociationIndices outer;
  /// The positions in the result, in its order.
  ReassociationIndices pixels;
  /// The window and the input's channels, in the order of the filter.
  ReassociationIndices patch;
};
} // namespace

static ConvolutionLoops groupLoops(linalg::LinalgOp op, AffineMap image,
                                   AffineMap filter) {
  ConvolutionLoops groups;
  ReassociationIndices plain = getLoopsOf(image);
  for (unsigned loop : getParallelLoops(op))
    if (image.isFunctionOfDim(loop))
      (llvm::is_contained(plain, loop) ? groups.outer : groups.pixels)
          .push_back(loop);
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  for (int64_t loop : getLoopsOf(filter))
    if (iterators[loop] == utils::IteratorType::reduction)
      groups.patch.push_back(loop);
  return groups;
}

static void convertToImg2Col(RewriterBase &rewriter, linalg::LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned image = maps[0].isProjectedPermutation() ? 1 : 0;
  if (maps[image].isProjectedPermutation(/*allowZeroInResults=*/true) ||
      !maps[1 - image].isProjectedPermutation() ||
      !maps.back().isProjectedPermutation())
    return;
  ConvolutionLoops groups = groupLoops(op, maps[image], maps[1 - image]);
  if (groups.patch.size() != op.getNumReductionLoops() || groups.pixels.empty())
    return;
  // The columns end in what the image ends in, so that copying them is wide.
  bool endsInPixels =
      isInnermostFor(op, op.getDpsInputOperand(image), groups.pixels.back());
  ReassociationIndices order = groups.outer;
  order.append(endsInPixels ? groups.patch : groups.pixels);
  order.append(endsInPixels ? groups.pixels : groups.patch);
  AffineMap columnMap = AffineMap::getMultiDimMapWithTargets(
      op.getNumLoops(), llvm::to_vector_of<unsigned>(order), op.getContext());

  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  Value source = op.getDpsInputs()[image];
  Value empty =
      tensor::EmptyOp::create(rewriter, loc,
                              applyPermutationMap<OpFoldResult>(
                                  columnMap, getLoopExtents(rewriter, op)),
                              getElementTypeOrSelf(source));
  SmallVector<Value> inputs = op.getDpsInputs();
  inputs[image] =
      createElementMove(rewriter, loc, source,
                        maps[image].compose(
                            inverseAndBroadcastProjectedPermutation(columnMap)),
                        empty)
          .getResult(0);
  maps[image] = columnMap;
  auto product = linalg::GenericOp::create(rewriter, loc, op->getResultTypes(),
                                           inputs, op.getDpsInits(), maps,
                                           op.getIteratorTypesArray());
  product.getRegion().takeBody(op->getRegion(0));
  rewriter.replaceOp(op, product);

  SmallVector<ReassociationIndices> runs = {groups.pixels, groups.patch};
  llvm::erase_if(runs, [&](const ReassociationIndices &run) {
    return !linalg::areDimSequencesPreserved(maps, run);
  });
  rewriter.setInsertionPoint(product);
  FailureOr<linalg::CollapseResult> matmul =
      linalg::collapseOpIterationDims(product, runs, rewriter);
  if (succeeded(matmul))
    rewriter.replaceOp(product, matmul->results);
}

namespace {
struct ConvertConv2DToImg2Col final
    : cg::impl::ConvertConv2DToImg2ColPassBase<ConvertConv2DToImg2Col> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (linalg::LinalgOp op :
         collectContractions(getOperation(), getArgument(), {"tosa.conv2d"},
                             {"migraphx.convolution"}))
      convertToImg2Col(rewriter, op);
  }
};
} // namespace
