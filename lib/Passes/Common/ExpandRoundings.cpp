#include "Expansions.h"

#include "Dialect/Targets.h"
#include "Passes/Distribute/Conversions.h"

using namespace mlir;
using namespace cg;

/// Rounds to nearest, and steps to the neighbour on the other side of the exact
/// value where the mode asks for that one.
static WalkResult expandRoundingMode(arith::TruncFOp op) {
  using enum arith::CmpFPredicate;
  using enum arith::RoundingMode;
  arith::RoundingMode mode = op.getRoundingmode().value_or(to_nearest_even);
  op.removeRoundingmodeAttr();
  if (mode == to_nearest_even)
    return WalkResult::advance();
  auto narrow = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  if (!APFloat::semanticsHasInf(narrow.getFloatSemantics()))
    return emitError(op.getLoc())
           << "cannot round " << stringifyEnum(mode) << " to " << narrow
           << ", which has no infinity";
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value exact = op.getIn();
  Type wide = exact.getType(),
       bits = withElement(wide, builder.getIntegerType(narrow.getWidth()));
  auto size = [&](Value value) -> Value {
    return math::AbsFOp::create(builder, value);
  };
  auto test = [&](arith::CmpFPredicate predicate, Value a, Value b) -> Value {
    return arith::CmpFOp::create(builder, predicate, a, b);
  };
  Value nearest = builder.clone(*op)->getResult(0);
  Value back = arith::ExtFOp::create(builder, wide, nearest);
  Value isLarger = test(OGT, size(back), size(exact));
  Value down = createScalarOrSplatConstant(builder, op.getLoc(), bits, -1);
  Value up = createScalarOrSplatConstant(builder, op.getLoc(), bits, 1);
  Value step = arith::SelectOp::create(builder, isLarger, down, up);
  Value other = arith::BitcastOp::create(
      builder, op.getType(),
      arith::AddIOp::create(
          builder, arith::BitcastOp::create(builder, bits, nearest), step));
  Value takesOther = isLarger;
  if (mode == upward || mode == downward) {
    takesOther = test(mode == upward ? OLT : OGT, back, exact);
  } else if (mode == to_nearest_away) {
    Value below = arith::SubFOp::create(builder, size(exact), size(back));
    Value far = size(arith::ExtFOp::create(builder, wide, other));
    Value above = arith::SubFOp::create(builder, far, size(exact));
    Value isTie = test(OEQ, below, above);
    takesOther = arith::AndIOp::create(builder, isTie,
                                       test(OLT, size(back), size(exact)));
  }
  IRRewriter(op).replaceOpWithNewOp<arith::SelectOp>(op, takesOther, other,
                                                     nearest);
  return WalkResult::advance();
}

/// Backends convert an integer to bf16 by way of f32. So that only the second
/// step rounds, the bits that f32 would lose become one that says if any is
/// set.
static void jamLowBits(Operation *op) {
  constexpr unsigned precision = 24, bitsInStep = 14;
  if (!getElementTypeOrSelf(op->getResult(0)).isBF16())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value value = op->getOperand(0);
  Type type = value.getType();
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  auto constant = [&](const APInt &bits) {
    return createScalarOrSplatConstant(builder, op->getLoc(), type, bits);
  };
  for (unsigned top = precision; top < width; top += bitsInStep) {
    APInt lost = APInt::getLowBitsSet(width, top + bitsInStep - precision);
    Value carry = arith::AddIOp::create(
        builder, arith::AndIOp::create(builder, value, constant(lost)),
        constant(lost));
    Value jammed = arith::AndIOp::create(
        builder, arith::OrIOp::create(builder, value, carry), constant(~lost));
    Value size =
        isa<arith::SIToFPOp>(op) ? math::AbsIOp::create(builder, value) : value;
    Value isLarge =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::uge, size,
                              constant(APInt::getOneBitSet(width, top)));
    value = arith::SelectOp::create(builder, isLarge, jammed, value);
  }
  op->setOperand(0, value);
}

/// Computes in `element`, which holds the product exactly. The sum is rounded
/// to odd, so that rounding it again gives what rounding once would.
static void expandFma(math::FmaOp op, FloatType element) {
  using enum arith::CmpFPredicate;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Type wide = withElement(op.getType(), element),
       word = withElement(wide, builder.getIntegerType(element.getWidth()));
  auto extend = [&](Value value) -> Value {
    return arith::ExtFOp::create(builder, wide, value);
  };
  auto subtract = [&](Value a, Value b) -> Value {
    return arith::SubFOp::create(builder, a, b);
  };
  Value left = extend(op.getA()), right = extend(op.getB()),
        term = extend(op.getC());
  Value product = arith::MulFOp::create(builder, left, right);
  Value sum = arith::AddFOp::create(builder, product, term);
  // Knuth's two-sum. The error is NaN where the sum is not finite.
  Value added = subtract(sum, product);
  Value ofProduct = subtract(product, subtract(sum, added));
  Value error =
      arith::AddFOp::create(builder, ofProduct, subtract(term, added));

  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(wide));
  Value one = createScalarOrSplatConstant(builder, op.getLoc(), word, 1);
  Value isErrorNegative = arith::CmpFOp::create(builder, OLT, error, zero);
  Value isTooLarge = arith::XOrIOp::create(
      builder, isErrorNegative, arith::CmpFOp::create(builder, OLT, sum, zero));
  Value bits = arith::BitcastOp::create(builder, word, sum);
  bits = arith::SubIOp::create(
      builder, bits, arith::ExtUIOp::create(builder, word, isTooLarge));
  Value odd = arith::BitcastOp::create(
      builder, wide, arith::OrIOp::create(builder, bits, one));
  Value isInexact = arith::CmpFOp::create(builder, ONE, error, zero);
  sum = arith::SelectOp::create(builder, isInexact, odd, sum);
  IRRewriter(op).replaceOpWithNewOp<arith::TruncFOp>(op, op.getType(), sum);
}

LogicalResult cg::expandRoundings(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
      jamLowBits(op);
  });
  root->walk([](math::FmaOp op) {
    Type element = getElementTypeOrSelf(op.getType());
    const Target *target = findTargetOf(op);
    if (element.getIntOrFloatBitWidth() <= 8)
      expandFma(op, Float32Type::get(op.getContext()));
    else if (element.isBF16() && target && target->api == Api::Rocm &&
             op.getFastmath() != arith::FastMathFlags::fast)
      expandFma(op, Float64Type::get(op.getContext()));
  });
  return failure(root->walk(expandRoundingMode).wasInterrupted());
}
