#include "cg/Passes/Vulkan/Passes.h"

#include "Overflow.h"
#include "cg/Dialect/Targets.h"
#include "cg/Passes/Support/Conversions.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_EMULATENARROWARITHMETICPASS
#include "cg/Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool readsUnsigned(Operation *op) {
  using enum arith::CmpIPredicate;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return llvm::is_contained({ult, ule, ugt, uge}, compare.getPredicate());
  return isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp, arith::ExtUIOp,
             arith::UIToFPOp, arith::IndexCastUIOp, arith::MinUIOp,
             arith::MaxUIOp, arith::CeilDivUIOp, math::CtPopOp,
             math::CountLeadingZerosOp, math::CountTrailingZerosOp>(op);
}

/// Whether `op` only moves bits, which it can do in any register.
static bool onlyMoves(Operation *op) {
  return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::ConstantOp,
             arith::SelectOp, arith::BitcastOp>(op);
}

/// The type that `op` has to compute values of `type` in.
static Type getWideType(Type type, Operation *op, const Target &target) {
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() >= 32)
    return type;
  if (isa<IntegerType>(type))
    return IntegerType::get(op->getContext(), 32);
  // GLSL's functions of f16 may be far less precise than the type.
  bool isExact = isa<arith::ArithDialect>(op->getDialect())
                     ? !isa<arith::DivFOp, arith::RemFOp>(op)
                     : isa<math::FmaOp, math::AbsFOp>(op);
  bool staysHalf = type.isF16() && target.hasNarrowTypes && isExact &&
                   !isa<CastOpInterface>(op);
  return staysHalf ? type : Float32Type::get(op->getContext());
}

/// Corrects a count of bits that was taken in 32 for a value of `bits`.
static Value adjustCount(ImplicitLocOpBuilder &builder, Operation *op,
                         Value count, unsigned bits) {
  if (isa<math::CountLeadingZerosOp>(op))
    return arith::SubIOp::create(
        builder, count, arith::ConstantIntOp::create(builder, 32 - bits, 32));
  if (isa<math::CountTrailingZerosOp>(op))
    return arith::MinUIOp::create(
        builder, count, arith::ConstantIntOp::create(builder, bits, 32));
  return count;
}

/// A conversion out of range has no defined result. This gives the one that the
/// interpreter does, where the low bits of a wider result would be arbitrary.
static Value saturate(ImplicitLocOpBuilder &builder, Value value, unsigned bits,
                      bool isUnsigned) {
  for (auto [predicate, bound] :
       {std::pair(arith::CmpFPredicate::OLT,
                  isUnsigned ? 0 : llvm::minIntN(bits)),
        {arith::CmpFPredicate::OGT, llvm::maxIntN(bits + isUnsigned)}}) {
    Value limit = arith::ConstantOp::create(
        builder, builder.getFloatAttr(value.getType(), double(bound)));
    value = arith::SelectOp::create(
        builder, arith::CmpFOp::create(builder, predicate, value, limit), limit,
        value);
  }
  return value;
}

static LogicalResult widen(Operation *op, const Target &target) {
  bool isTest = isa<arith::CmpIOp, arith::CmpFOp, math::IsNaNOp, math::IsInfOp,
                    math::IsFiniteOp, math::IsNormalOp>(op);
  Type resultType = op->getResult(0).getType();
  Type wideResult = isTest ? resultType : getWideType(resultType, op, target);
  auto isKept = [&](Type type) {
    return getWideType(type, op, target) == type;
  };
  if (wideResult == resultType && llvm::all_of(op->getOperandTypes(), isKept))
    return success();
  auto isByteFloat = [](Type type) {
    return isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 8;
  };
  if (isByteFloat(resultType) ||
      llvm::any_of(op->getOperandTypes(), isByteFloat) ||
      (op->getNumResults() != 1 && !isa<math::SincosOp>(op)))
    return emitError(op->getLoc())
           << "cannot emulate '" << op->getName() << "' of type "
           << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                op->getResultTypes());

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto convert = [&](Value value, Type type) {
    return convertScalarToDtype(builder, op->getLoc(), value, type,
                                readsUnsigned(op));
  };
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return convert(operand, getWideType(operand.getType(), op, target));
      });
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) && wideResult != resultType)
    operands[0] =
        saturate(builder, operands[0], resultType.getIntOrFloatBitWidth(),
                 isa<arith::FPToUIOp>(op));
  SmallVector<Value> results = {operands.front()};
  if (!isa<CastOpInterface>(op) || operands.front().getType() != wideResult) {
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    for (Value result : copy->getResults())
      result.setType(wideResult);
    dropOverflowFlags(copy);
    results = copy->getResults();
  }
  for (Value &result : results) {
    if (isa<IntegerType>(resultType))
      result =
          adjustCount(builder, op, result, resultType.getIntOrFloatBitWidth());
    result = convert(result, resultType);
  }
  op->replaceAllUsesWith(results);
  op->erase();
  return success();
}

/// Our conversions go through f32, and so may a driver's.
static void avoidDoubleRounding(arith::TruncFOp op) {
  if (!op.getIn().getType().isF64() || op.getType().isF32())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getInMutable().assign(roundToOdd(builder, op.getIn()));
}

namespace {
struct EmulateNarrowArithmetic final
    : cg::impl::EmulateNarrowArithmeticPassBase<EmulateNarrowArithmetic> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    getOperation()->walk(avoidDoubleRounding);
    WalkResult result = getOperation()->walk([&](Operation *op) {
      bool computes = isa_and_present<arith::ArithDialect, math::MathDialect>(
                          op->getDialect()) &&
                      !onlyMoves(op);
      return computes ? WalkResult(widen(op, *target)) : WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
