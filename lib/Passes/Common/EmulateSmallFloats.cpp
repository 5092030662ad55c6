#include "Passes.h"

#include "Passes/Distribute/Conversions.h"

namespace cg {
#define GEN_PASS_DEF_EMULATESMALLFLOATSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;
using enum arith::CmpIPredicate;

static bool isSmallFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() <= 8;
}

namespace {
/// Converts between f32 and a scalar or vector of one small format.
class SmallFloat {
public:
  SmallFloat(ImplicitLocOpBuilder &builder, Type type)
      : builder(builder), type(type),
        format(cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics()),
        real(withElement(type, builder.getF32Type())),
        word(withElement(type, builder.getI32Type())),
        width(APFloat::semanticsSizeInBits(format)),
        fraction(APFloat::semanticsPrecision(format) - 1),
        minExponent(APFloat::semanticsMinExponent(format)) {}

  Value extend(Value value) {
    Value bits = make<arith::ExtUIOp>(
        word, make<arith::BitcastOp>(getBitsType(), value));
    if (fraction == 0)
      return extendExponent(bits);
    Value size = with<arith::AndIOp>(bits, getSignBit() - 1);
    Value moved = with<arith::ShLIOp>(
        with<arith::AddIOp>(size, getBiasChange()), 23 - fraction);
    Value normal = make<arith::BitcastOp>(real, moved);
    Value subnormal =
        scale(make<arith::UIToFPOp>(real, size), minExponent - fraction);
    Value result = choose(test(ult, size, 1 << fraction), subnormal, normal);
    result = choose(test(ugt, size, bitsOf(APFloat::getLargest(format))),
                    number(NAN), result);
    if (APFloat::semanticsHasInf(format))
      result =
          choose(test(eq, size, getOverflowBits()), number(INFINITY), result);
    result = choose(test(uge, bits, getSignBit()), make<arith::NegFOp>(result),
                    result);
    return hasOneZero()
               ? choose(test(eq, bits, getSignBit()), number(NAN), result)
               : result;
  }

  /// Rounds to nearest, ties to even.
  Value truncate(Value value) {
    int dropped = 23 - fraction;
    Value bits = make<arith::BitcastOp>(word, value);
    Value size = with<arith::AndIOp>(bits, INT32_MAX);
    if (fraction == 0)
      return fromBits(truncateToExponent(size));
    Value isOdd = with<arith::AndIOp>(with<arith::ShRUIOp>(size, dropped), 1);
    Value nudged = make<arith::AddIOp>(
        with<arith::AddIOp>(size, (1 << (dropped - 1)) - 1), isOdd);
    Value normal = with<arith::SubIOp>(with<arith::ShRUIOp>(nudged, dropped),
                                       getBiasChange());
    Value isSubnormal = test(ult, size, (minExponent + 127) << 23);
    Value tiny = choose(isSubnormal, make<math::AbsFOp>(value), number(0));
    Value steps = make<math::RoundEvenOp>(scale(tiny, fraction - minExponent));
    Value result =
        choose(isSubnormal, make<arith::FPToUIOp>(word, steps), normal);
    result = choose(test(ugt, result, bitsOf(APFloat::getLargest(format))),
                    integer(getOverflowBits()), result);
    if (APFloat::semanticsHasNaN(format))
      result = choose(test(ugt, size, 0x7f800000),
                      integer(bitsOf(APFloat::getNaN(format))), result);
    Value isNegative = test(slt, bits, 0);
    if (hasOneZero())
      isNegative = make<arith::AndIOp>(isNegative, test(ne, result, 0));
    result =
        choose(isNegative, with<arith::OrIOp>(result, getSignBit()), result);
    return fromBits(result);
  }

private:
  // f8E8M0FNU is the exponent of an f32, and has neither a sign nor a zero.
  Value extendExponent(Value bits) {
    Value normal = make<arith::BitcastOp>(real, with<arith::ShLIOp>(bits, 23));
    return choose(test(eq, bits, 0xff), number(NAN),
                  choose(test(eq, bits, 0), number(0x1p-127F), normal));
  }
  Value truncateToExponent(Value size) {
    constexpr int half = 1 << 22;
    Value nearest = with<arith::ShRUIOp>(with<arith::AddIOp>(size, half), 23);
    // Between its two least values an f32 is subnormal.
    nearest = choose(test(ult, size, half + half / 2), integer(0), nearest);
    return choose(test(ugt, nearest, 0xff), integer(0xff), nearest);
  }
  Value fromBits(Value bits) {
    return make<arith::BitcastOp>(type,
                                  make<arith::TruncIOp>(getBitsType(), bits));
  }

  template <typename OpT, typename... Operands>
  Value make(Operands... operands) {
    return OpT::create(builder, operands...);
  }
  template <typename OpT>
  Value with(Value lhs, int64_t rhs) {
    return make<OpT>(lhs, integer(rhs));
  }
  Value integer(int64_t value) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), word, value);
  }
  Value number(float value) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), real,
                                       APFloat(value));
  }
  Value scale(Value value, int exponent) {
    return make<arith::MulFOp>(value, number(std::ldexp(1.0F, exponent)));
  }
  Value test(arith::CmpIPredicate predicate, Value lhs, int64_t rhs) {
    return make<arith::CmpIOp>(predicate, lhs, integer(rhs));
  }
  Value choose(Value condition, Value taken, Value otherwise) {
    return make<arith::SelectOp>(condition, taken, otherwise);
  }

  static int64_t bitsOf(const APFloat &value) {
    return int64_t(value.bitcastToAPInt().getZExtValue());
  }
  Type getBitsType() {
    return withElement(type, builder.getIntegerType(width));
  }
  int64_t getSignBit() const { return 1 << (width - 1); }
  /// From the format's exponent field to that of f32, in the former's place.
  int64_t getBiasChange() const { return (126 + minExponent) << fraction; }
  /// Whether the bits of a negative zero are the NaN.
  bool hasOneZero() const {
    return !APFloat::getZero(format, true).isNegative();
  }

  int64_t getOverflowBits() const {
    if (APFloat::semanticsHasInf(format))
      return bitsOf(APFloat::getInf(format));
    return bitsOf(APFloat::semanticsHasNaN(format)
                      ? APFloat::getNaN(format)
                      : APFloat::getLargest(format));
  }

  ImplicitLocOpBuilder &builder;
  Type type;
  const llvm::fltSemantics &format;
  Type real, word;
  int width, fraction, minExponent;
};
} // namespace

static void computeInF32(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType(); isSmallFloat(type))
      operand.set(SmallFloat(builder, type).extend(operand.get()));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Type type = result.getType();
    if (!isSmallFloat(type))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    result.setType(withElement(type, builder.getF32Type()));
    Value rounded = SmallFloat(builder, type).truncate(result);
    for (OpOperand *use : uses)
      use->set(rounded);
  }
  // A conversion may now go the other way, or nowhere.
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    builder.setInsertionPoint(op);
    Value source = op->getOperand(0);
    if (getElementTypeOrSelf(source).isF64())
      source = roundToOdd(builder, source);
    op->getResult(0).replaceAllUsesWith(
        convertFloat(builder, source, getElementTypeOrSelf(op->getResult(0))));
    op->erase();
  }
}

static bool computesOnSmallFloats(Operation *op) {
  return (isa_and_present<arith::ArithDialect, math::MathDialect>(
              op->getDialect()) ||
          isa<gpu::SubgroupReduceOp, vector::FMAOp, vector::ReductionOp>(op)) &&
         !isa<arith::BitcastOp, arith::ConstantOp, arith::SelectOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isSmallFloat) ||
          llvm::any_of(op->getResultTypes(), isSmallFloat));
}

namespace {
struct EmulateSmallFloats final
    : cg::impl::EmulateSmallFloatsPassBase<EmulateSmallFloats> {
  void runOnOperation() override {
    llvm::for_each(listOps(getOperation(), computesOnSmallFloats),
                   computeInF32);
  }
};
} // namespace
