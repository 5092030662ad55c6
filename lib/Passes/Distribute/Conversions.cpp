#include "Conversions.h"

using namespace mlir;
using namespace cg;

Type cg::withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

Value cg::convertFloat(ImplicitLocOpBuilder &builder, Value value,
                       Type element) {
  Type own = getElementTypeOrSelf(value),
       type = withElement(value.getType(), element);
  if (own == element)
    return value;
  if (own.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, type, value);
  return arith::TruncFOp::create(builder, type, value);
}

Value cg::roundToOdd(ImplicitLocOpBuilder &builder, Value wide) {
  // Two more than an f16 has. So few that an f32 holds them down to half of the
  // least bf16.
  constexpr int keptBits = 12;
  constexpr int64_t lostBits = (int64_t{1} << (52 - keptBits)) - 1;
  Type word = withElement(wide.getType(), builder.getI64Type());
  auto mask = [&](int64_t bits) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), word, bits);
  };
  // On bits, since a driver may drop a conversion to f32 and back.
  Value bits = arith::BitcastOp::create(builder, word, wide),
        lost = mask(lostBits);
  Value carry = arith::AddIOp::create(
      builder, arith::AndIOp::create(builder, bits, lost), lost);
  bits = arith::OrIOp::create(builder, bits, carry);
  bits = arith::AndIOp::create(builder, bits, mask(~lostBits));
  return arith::TruncFOp::create(
      builder, withElement(word, builder.getF32Type()),
      arith::BitcastOp::create(builder, wide.getType(), bits));
}
