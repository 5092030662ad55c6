#include "TensorOps.h"

#include "Generics.h"

using namespace mlir;
using namespace cg;

static Value readIndex(OpBuilder &builder, Location loc, Value tensor,
                       ValueRange place) {
  Value integer = builder.createOrFold<tensor::ExtractOp>(loc, tensor, place);
  return getValueOrCreateCastToIndexLike(builder, loc, builder.getIndexType(),
                                         integer);
}

static Value reshapeThroughOneDimension(OpBuilder &builder,
                                        tensor::ReshapeOp op) {
  Location loc = op.getLoc();
  auto from = cast<RankedTensorType>(op.getSource().getType()),
       to = cast<RankedTensorType>(op.getType());
  auto groupAll = [](RankedTensorType type) {
    return SmallVector<ReassociationIndices>(
        1, ReassociationIndices(llvm::to_vector(llvm::seq(type.getRank()))));
  };
  Value flat = op.getSource();
  if (from.getRank() > 1)
    flat = tensor::CollapseShapeOp::create(builder, loc, flat, groupAll(from));
  flat = builder.createOrFold<tensor::CastOp>(
      loc,
      to.clone(to.hasStaticShape() ? to.getNumElements()
                                   : ShapedType::kDynamic),
      flat);
  if (to.getRank() == 1)
    return flat;
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(to.getShape()))
    if (ShapedType::isStatic(size))
      sizes.push_back(builder.getIndexAttr(size));
    else
      sizes.push_back(readIndex(
          builder, loc, op.getShape(),
          arith::ConstantIndexOp::create(builder, loc, dim).getResult()));
  return tensor::ExpandShapeOp::create(builder, loc, to, flat, groupAll(to),
                                       sizes);
}

/// A reshape to a static shape need not read its shape operand.
static LogicalResult decomposeReshape(tensor::ReshapeOp op,
                                      PatternRewriter &rewriter) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to || from.getRank() == 0 || to.getRank() == 0)
    return failure();
  if (!from.hasStaticShape() || !to.hasStaticShape()) {
    rewriter.replaceOp(op, reshapeThroughOneDimension(rewriter, op));
    return success();
  }
  if (to.getNumElements() == 0)
    return failure();
  // Through the coarsest shape that keeps apart what both shapes keep apart.
  SmallVector<ReassociationIndices> fromGroups(1), toGroups(1);
  int64_t fromCount = 1, toCount = 1;
  for (int64_t i = 0, j = 0; i < from.getRank() || j < to.getRank();) {
    bool canSplit = fromCount == toCount && !fromGroups.back().empty() &&
                    !toGroups.back().empty();
    if (canSplit && i < from.getRank() && j < to.getRank()) {
      fromGroups.emplace_back();
      toGroups.emplace_back();
    }
    bool takesFrom = i < from.getRank() &&
                     (j == to.getRank() || fromGroups.back().empty() ||
                      (!toGroups.back().empty() && fromCount < toCount));
    if (takesFrom) {
      fromCount *= from.getDimSize(i);
      fromGroups.back().push_back(i++);
    } else {
      toCount *= to.getDimSize(j);
      toGroups.back().push_back(j++);
    }
  }
  Value coarse = rewriter.createOrFold<tensor::CollapseShapeOp>(
      op.getLoc(), op.getSource(), fromGroups);
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::ExpandShapeOp>(
                             op.getLoc(), to, coarse, toGroups));
  return success();
}

/// For casts that keep the bits of each element, as between ui8 and i8.
template <typename OpT>
static LogicalResult decomposeBitcast(OpT op, PatternRewriter &rewriter) {
  if (op->getNumOperands() != 1 || op->getNumResults() != 1)
    return failure();
  Value source = op->getOperand(0);
  auto from = dyn_cast<RankedTensorType>(source.getType()),
       to = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!from || !to || from.getShape() != to.getShape() ||
      !from.getElementType().isIntOrFloat() ||
      !to.getElementType().isIntOrFloat() ||
      from.getElementTypeBitWidth() != to.getElementTypeBitWidth())
    return failure();
  Location loc = op.getLoc();
  Value empty = tensor::EmptyOp::create(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, source),
      to.getElementType());
  linalg::GenericOp generic =
      createElementMove(rewriter, loc, source,
                        rewriter.getMultiDimIdentityMap(to.getRank()), empty);
  Operation *yield = generic.getBody()->getTerminator();
  rewriter.setInsertionPoint(yield);
  Value element = yield->getOperand(0);
  auto dropSign = [&](Type type) -> Type {
    return type.isInteger()
               ? rewriter.getIntegerType(to.getElementTypeBitWidth())
               : type;
  };
  auto relabel = [&](Type type) {
    if (element.getType() != type)
      element = UnrealizedConversionCastOp::create(rewriter, loc, type, element)
                    .getResult(0);
  };
  relabel(dropSign(from.getElementType()));
  element = rewriter.createOrFold<arith::BitcastOp>(
      loc, dropSign(to.getElementType()), element);
  relabel(to.getElementType());
  yield->setOperand(0, element);
  rewriter.replaceOp(op, generic);
  return success();
}

/// Where the element at `point` of the slices of a gather or a scatter lies in
/// the whole tensor, of which `indices` chooses the dimensions `dims`.
static SmallVector<Value> locateInWhole(OpBuilder &builder, Location loc,
                                        ValueRange point, Value indices,
                                        ArrayRef<int64_t> dims, int64_t rank) {
  size_t batch = cast<ShapedType>(indices.getType()).getRank() - 1;
  SmallVector<Value> place = point.take_front(batch),
                     within = point.drop_front(batch);
  bool keepsUnitDims = std::ssize(within) == rank;
  for (auto [position, dim] : llvm::enumerate(dims)) {
    place.push_back(arith::ConstantIndexOp::create(builder, loc, position));
    within.insert(within.begin() + dim,
                  readIndex(builder, loc, indices, place));
    if (keepsUnitDims)
      within.erase(within.begin() + dim + 1);
    place.pop_back();
  }
  return within;
}

static LogicalResult decomposeGather(tensor::GatherOp op,
                                     PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  int64_t rank = op.getSourceType().getRank();
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(rewriter, loc, op.getIndices());
  sizes.pop_back();
  bool keepsUnitDims = std::ssize(sizes) + rank == op.getResultType().getRank();
  for (int64_t dim = 0; dim < rank; ++dim)
    if (!llvm::is_contained(op.getGatherDims(), dim))
      sizes.push_back(tensor::getMixedSize(rewriter, loc, op.getSource(), dim));
    else if (keepsUnitDims)
      sizes.push_back(rewriter.getIndexAttr(1));
  Value empty = tensor::EmptyOp::create(rewriter, loc, sizes,
                                        op.getResultType().getElementType());
  rewriter.replaceOp(
      op, createTabulation(
              rewriter, loc, empty, [&](OpBuilder &inside, ValueRange point) {
                return tensor::ExtractOp::create(
                    inside, loc, op.getSource(),
                    locateInWhole(inside, loc, point, op.getIndices(),
                                  op.getGatherDims(), rank));
              }));
  return success();
}

static LogicalResult decomposeScatter(tensor::ScatterOp op,
                                      PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  SmallVector<Value> ends = getValueOrCreateConstantIndexOp(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, op.getSource()));
  SmallVector<Value> starts(ends.size(),
                            arith::ConstantIndexOp::create(rewriter, loc, 0)),
      steps(ends.size(), arith::ConstantIndexOp::create(rewriter, loc, 1));
  auto insert = [&](OpBuilder &inside, Location, ValueRange point,
                    ValueRange whole) -> scf::ValueVector {
    Value element =
        tensor::ExtractOp::create(inside, loc, op.getSource(), point);
    return {tensor::InsertOp::create(
        inside, loc, element, whole.front(),
        locateInWhole(inside, loc, point, op.getIndices(), op.getScatterDims(),
                      op.getDestType().getRank()))};
  };
  rewriter.replaceOp(op, scf::buildLoopNest(rewriter, loc, starts, ends, steps,
                                            op.getDest(), insert)
                             .results);
  return success();
}

void cg::addTensorDecompositions(RewritePatternSet &patterns) {
  patterns.add(decomposeBitcast<tensor::BitcastOp>)
      .add(decomposeBitcast<UnrealizedConversionCastOp>)
      .add(decomposeGather)
      .add(decomposeReshape)
      .add(decomposeScatter);
}
