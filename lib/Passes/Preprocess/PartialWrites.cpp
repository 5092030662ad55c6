#include "PartialWrites.h"

#include "Passes/Plan/Inits.h"
#include "Passes/Plan/Tiling.h"

using namespace mlir;
using namespace cg;

/// An op with an empty loop leaves its inits as they are.
static LogicalResult eraseOpWithoutIterations(linalg::GenericOp op,
                                              PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  for (OpOperand &operand : op->getOpOperands())
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (size == 0 && isa<AffineDimExpr>(expr)) {
        rewriter.replaceOp(op, op.getOutputs());
        return success();
      }
  return failure();
}

namespace {
/// The part of an init that an op writes, and the indexing map within that.
struct WrittenSlice {
  SmallVector<int64_t> offsets, strides;
  /// Each is a loop of its own, or 0.
  SmallVector<AffineExpr> exprs;
};
} // namespace

/// None unless each result of `map` is `offset + stride * loop`.
static std::optional<WrittenSlice> matchSlice(AffineMap map,
                                              ArrayRef<int64_t> shape) {
  WrittenSlice slice;
  slice.offsets = map.compose(SmallVector<int64_t>(map.getNumDims(), 0));
  for (auto [expr, offset, size] :
       llvm::zip(map.getResults(), slice.offsets, shape)) {
    AffineExpr rest = simplifyAffineExpr(expr - offset, map.getNumDims(), 0);
    int64_t stride = 1;
    if (rest.getKind() == AffineExprKind::Mul) {
      auto product = cast<AffineBinaryOpExpr>(rest);
      auto factor = dyn_cast<AffineConstantExpr>(product.getRHS());
      stride = factor ? factor.getValue() : 0;
      rest = product.getLHS();
    }
    bool isOwnLoop =
        isa<AffineDimExpr>(rest) && !llvm::is_contained(slice.exprs, rest);
    // A loop that is always empty may start anywhere, and a slice may not.
    bool startsInside =
        offset >= 0 && (ShapedType::isDynamic(size) || offset < size);
    if (!startsInside || stride < 1 || (!isOwnLoop && rest != 0))
      return std::nullopt;
    slice.strides.push_back(stride);
    slice.exprs.push_back(rest);
  }
  return slice;
}

/// Has `op` compute all of `slice`, which is then inserted into `init`.
static void writeThroughSlice(PatternRewriter &rewriter, linalg::GenericOp op,
                              OpOperand &init, const WrittenSlice &slice) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> extents = getLoopExtents(rewriter, op);
  SmallVector<OpFoldResult> sizes, keptSizes;
  SmallVector<AffineExpr> keptExprs;
  for (AffineExpr expr : slice.exprs) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    sizes.push_back(loop ? extents[loop.getPosition()]
                         : rewriter.getIndexAttr(1));
    if (loop) {
      keptSizes.push_back(sizes.back());
      keptExprs.push_back(expr);
    }
  }
  SmallVector<OpFoldResult> offsets =
      getAsIndexOpFoldResult(op.getContext(), slice.offsets);
  SmallVector<OpFoldResult> strides =
      getAsIndexOpFoldResult(op.getContext(), slice.strides);
  Value whole = init.get();
  auto type = RankedTensorType::get(decomposeMixedValues(keptSizes).first,
                                    getElementTypeOrSelf(whole));
  Value part = tensor::ExtractSliceOp::create(rewriter, loc, type, whole,
                                              offsets, sizes, strides);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[init.getOperandNumber()] =
      AffineMap::get(op.getNumLoops(), 0, keptExprs, op.getContext());
  OpResult result = op.getTiedOpResult(&init);
  rewriter.modifyOpInPlace(op, [&] {
    op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
    init.set(part);
    result.setType(part.getType());
  });
  rewriter.setInsertionPointAfter(op);
  auto insert = tensor::InsertSliceOp::create(rewriter, loc, result, whole,
                                              offsets, sizes, strides);
  rewriter.replaceAllUsesExcept(result, insert, insert);
}

/// Does what `op` does at `point` to `results`, and returns them.
static scf::ValueVector computePoint(OpBuilder &builder, linalg::GenericOp op,
                                     ValueRange point, ValueRange results) {
  Location loc = op.getLoc();
  auto locate = [&](OpOperand &operand) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    SmallVector<Value> indices;
    for (unsigned dim = 0; dim < map.getNumResults(); ++dim)
      indices.push_back(builder.createOrFold<affine::AffineApplyOp>(
          loc, map.getSubMap({dim}), point));
    return indices;
  };
  SmallVector<Value> sources = op.getInputs();
  llvm::append_range(sources, results);
  IRMapping mapping;
  for (auto [operand, source] : llvm::zip_equal(op->getOpOperands(), sources)) {
    if (!op.payloadUsesValueFromOperand(&operand))
      continue;
    Value element = source;
    if (!op.isScalar(&operand))
      element =
          tensor::ExtractOp::create(builder, loc, source, locate(operand));
    mapping.map(op.getMatchingBlockArgument(&operand), element);
  }
  for (Operation &nested : op.getBody()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(nested))
      mapping.map(index.getResult(), point[index.getDim()]);
    else
      builder.clone(nested, mapping);
  }
  scf::ValueVector updated;
  for (auto [init, element, result] :
       llvm::zip_equal(op.getDpsInitsMutable(),
                       op.getBody()->getTerminator()->getOperands(), results))
    updated.push_back(tensor::InsertOp::create(
        builder, loc, mapping.lookupOrDefault(element), result, locate(init)));
  return updated;
}

static void rewriteAsLoops(PatternRewriter &rewriter, linalg::GenericOp op) {
  Location loc = op.getLoc();
  SmallVector<Value> ends = getValueOrCreateConstantIndexOp(
      rewriter, loc, getLoopExtents(rewriter, op));
  SmallVector<Value> starts(ends.size(),
                            arith::ConstantIndexOp::create(rewriter, loc, 0)),
      steps(ends.size(), arith::ConstantIndexOp::create(rewriter, loc, 1));
  scf::LoopNest nest = scf::buildLoopNest(
      rewriter, loc, starts, ends, steps, op.getOutputs(),
      [&](OpBuilder &inside, Location, ValueRange point, ValueRange results) {
        return computePoint(inside, op, point, results);
      });
  rewriter.replaceOp(op, nest.results);
}

/// An op that writes a slice, such as a row or every other element, stays
/// parallel. Any other may write an element twice, and runs in its order.
static LogicalResult decomposePartialWrite(linalg::GenericOp op,
                                           PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  for (OpOperand &init : op.getDpsInitsMutable()) {
    if (reachesAllOf(op, &init))
      continue;
    if (std::optional<WrittenSlice> slice =
            matchSlice(op.getMatchingIndexingMap(&init), op.getShape(&init)))
      writeThroughSlice(rewriter, op, init, *slice);
    else
      rewriteAsLoops(rewriter, op);
    return success();
  }
  return failure();
}

void cg::addPartialWriteDecompositions(RewritePatternSet &patterns) {
  patterns.add(eraseOpWithoutIterations, /*benefit=*/3)
      .add(decomposePartialWrite, /*benefit=*/2);
}
