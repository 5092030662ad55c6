#include "Inits.h"

using namespace mlir;
using namespace cg;

bool cg::reachesAllOf(linalg::LinalgOp op, OpOperand *init) {
  AffineMap map = op.getMatchingIndexingMap(init);
  llvm::SmallBitVector seen(op.getNumLoops());
  for (auto [expr, size] : llvm::zip(map.getResults(), op.getShape(init))) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    if (loop ? seen[loop.getPosition()] : (expr != 0 || size != 1))
      return false;
    if (loop)
      seen.set(loop.getPosition());
  }
  return true;
}

bool cg::ignoresInit(linalg::LinalgOp op, OpOperand *init) {
  if (op.payloadUsesValueFromOperand(init) || !reachesAllOf(op, init))
    return false;
  AffineMap map = op.getMatchingIndexingMap(init);
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
    if (!map.isFunctionOfDim(loop) &&
        (ShapedType::isDynamic(extent) || extent == 0))
      return false;
  return true;
}

bool cg::mayHoldNegativeZero(Value init) {
  if (!isa<FloatType>(getElementTypeOrSelf(init)))
    return false;
  if (auto fill = init.getDefiningOp<linalg::FillOp>())
    init = fill.getInputs().front();
  APFloat value(0.0);
  return !matchPattern(init, m_ConstantFloat(&value)) || value.isNegZero();
}

void cg::readKeptInits(Operation *root) {
  root->walk([](linalg::GenericOp op) {
    if (!op.hasPureTensorSemantics())
      return;
    Operation *yield = op.getBody()->getTerminator();
    ImplicitLocOpBuilder builder(op.getLoc(), yield);
    for (auto [init, next] :
         llvm::zip_equal(op.getDpsInitsMutable(), yield->getOpOperands()))
      if (!op.payloadUsesValueFromOperand(&init) && !ignoresInit(op, &init))
        next.set(arith::SelectOp::create(
            builder, arith::ConstantIntOp::create(builder, 1, /*width=*/1),
            next.get(), op.getMatchingBlockArgument(&init)));
  });
}
