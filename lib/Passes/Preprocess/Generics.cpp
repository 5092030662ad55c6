#include "Generics.h"

#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Reductions.h"
#include "Producers.h"

using namespace mlir;
using namespace cg;

Value cg::createFilled(OpBuilder &builder, Location loc, Type type,
                       ValueRange dynamicSizes, Value scalar) {
  Value empty = tensor::EmptyOp::create(builder, loc, type, dynamicSizes);
  return linalg::FillOp::create(builder, loc, scalar, empty).getResult(0);
}

linalg::GenericOp cg::createElementMove(OpBuilder &builder, Location loc,
                                        Value input, AffineMap map,
                                        Value init) {
  unsigned loops = map.getNumDims();
  return linalg::GenericOp::create(
      builder, loc, init.getType(), input, init,
      ArrayRef<AffineMap>{map, builder.getMultiDimIdentityMap(loops)},
      SmallVector<utils::IteratorType>(loops, utils::IteratorType::parallel),
      [](OpBuilder &inside, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(inside, loc, arguments.front());
      });
}

SmallVector<NamedAttribute> cg::getHints(Operation *op) {
  return llvm::filter_to_vector(
      op->getDiscardableAttrs(), [](NamedAttribute attr) {
        return attr.getName().strref().starts_with("cg.");
      });
}

Value cg::createTabulation(OpBuilder &builder, Location loc, Value init,
                           function_ref<Value(OpBuilder &, ValueRange)> body) {
  int64_t rank = cast<ShapedType>(init.getType()).getRank();
  auto buildBody = [&](OpBuilder &inside, Location, ValueRange) {
    SmallVector<Value> point;
    for (int64_t dim = 0; dim < rank; ++dim)
      point.push_back(linalg::IndexOp::create(inside, loc, dim));
    linalg::YieldOp::create(inside, loc, body(inside, point));
  };
  return linalg::GenericOp::create(builder, loc, init.getType(), ValueRange(),
                                   init, builder.getMultiDimIdentityMap(rank),
                                   SmallVector<utils::IteratorType>(
                                       rank, utils::IteratorType::parallel),
                                   buildBody)
      .getResult(0);
}

static bool isBroadcast(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return isa_and_nonnull<linalg::BroadcastOp>(op) ||
         (generic && isFreeToRepeat(generic) &&
          !generic.getIndexingMapsArray().front().isPermutation());
}

LogicalResult cg::detachBias(RewriterBase &rewriter, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumReductionLoops() == 0 ||
      !sumsProducts(op))
    return failure();
  OpOperand *init = op.getDpsInitOperand(0);
  Value bias = init->get(), sums = op->getResult(0);
  if (!isBroadcast(skipReshapes(bias).getDefiningOp()))
    return failure();

  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  auto type = cast<RankedTensorType>(bias.getType());
  Value empty = tensor::EmptyOp::create(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, bias),
      type.getElementType());
  Value zero = arith::ConstantOp::create(
      rewriter, loc,
      getNeutralValue(vector::CombiningKind::ADD, type.getElementType()));
  Value zeros = linalg::FillOp::create(rewriter, loc, zero, empty).getResult(0);
  rewriter.modifyOpInPlace(op, [&] { init->set(zeros); });

  rewriter.setInsertionPointAfter(op);
  auto add = linalg::GenericOp::create(
      rewriter, loc, type, ValueRange{sums, bias}, empty,
      SmallVector<AffineMap>(3,
                             rewriter.getMultiDimIdentityMap(type.getRank())),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [](OpBuilder &inside, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(
            inside, loc,
            ArithBuilder(inside, loc).add(arguments[0], arguments[1]));
      });
  rewriter.replaceAllUsesExcept(sums, add.getResult(0), add);
  return success();
}
