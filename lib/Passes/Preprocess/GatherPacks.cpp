#include "GatherPacks.h"

#include "Generics.h"

using namespace mlir;
using namespace cg;

using Point = SmallVector<Value>;

/// Replaces `op` by a generic op that computes each element from its position.
template <typename OpT>
static LogicalResult
replaceByGather(OpT op, PatternRewriter &rewriter,
                function_ref<Value(ImplicitLocOpBuilder &, Point)> getElement) {
  if (!isa<RankedTensorType>(op.getDest().getType()))
    return failure();
  rewriter.replaceOp(
      op, createTabulation(rewriter, op.getLoc(), op.getDest(),
                           [&](OpBuilder &inside, ValueRange position) {
                             ImplicitLocOpBuilder builder(op.getLoc(), inside);
                             return getElement(builder, position);
                           }));
  return success();
}

LogicalResult cg::gatherPack(linalg::PackOp op, PatternRewriter &rewriter) {
  Point tiles = getValueOrCreateConstantIndexOp(rewriter, op.getLoc(),
                                                op.getMixedTiles());
  Point ends = getValueOrCreateConstantIndexOp(
      rewriter, op.getLoc(),
      tensor::getMixedSizes(rewriter, op.getLoc(), op.getSource()));
  return replaceByGather(
      op, rewriter,
      [&](ImplicitLocOpBuilder &builder, Point position) -> Value {
        Point source(ArrayRef(position).take_front(ends.size()));
        for (auto [place, dim] : llvm::enumerate(op.getOuterDimsPerm()))
          source[dim] = position[place];
        Value inside = arith::ConstantIntOp::create(builder, 1, 1);
        for (auto [number, dim] : llvm::enumerate(op.getInnerDimsPos())) {
          source[dim] = arith::AddIOp::create(
              builder,
              arith::MulIOp::create(builder, source[dim], tiles[number]),
              position[ends.size() + number]);
          inside = arith::AndIOp::create(
              builder, inside,
              arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                    source[dim], ends[dim]));
        }
        if (!op.getPaddingValue())
          return tensor::ExtractOp::create(builder, op.getSource(), source);
        // Past the end, the first element is read in vain.
        Value zero = arith::ConstantIndexOp::create(builder, 0);
        for (int64_t dim : op.getInnerDimsPos())
          source[dim] =
              arith::SelectOp::create(builder, inside, source[dim], zero);
        return arith::SelectOp::create(
            builder, inside,
            tensor::ExtractOp::create(builder, op.getSource(), source),
            op.getPaddingValue());
      });
}

LogicalResult cg::gatherUnPack(linalg::UnPackOp op, PatternRewriter &rewriter) {
  Point tiles = getValueOrCreateConstantIndexOp(rewriter, op.getLoc(),
                                                op.getMixedTiles());
  return replaceByGather(
      op, rewriter,
      [&](ImplicitLocOpBuilder &builder, Point position) -> Value {
        Point inner;
        for (auto [dim, tile] : llvm::zip_equal(op.getInnerDimsPos(), tiles)) {
          inner.push_back(arith::RemUIOp::create(builder, position[dim], tile));
          position[dim] = arith::DivUIOp::create(builder, position[dim], tile);
        }
        if (!op.getOuterDimsPerm().empty())
          applyPermutationToVector(position, op.getOuterDimsPerm());
        position.append(inner);
        return tensor::ExtractOp::create(builder, op.getSource(), position);
      });
}
