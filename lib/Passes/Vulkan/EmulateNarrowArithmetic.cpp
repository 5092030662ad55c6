#include "Passes.h"

#include "Dialect/Targets.h"
#include "Math/Arithmetic.h"
#include "Overflow.h"
#include "Passes/Distribute/Conversions.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_EMULATENARROWARITHMETICPASS
#include "Passes/Vulkan/Passes.h.inc"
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
  // Rounding its exact result to f32 first could change it.
  if (auto fma = dyn_cast<math::FmaOp>(op);
      fma &&
      !bitEnumContainsAny(fma.getFastmath(), arith::FastMathFlags::afn |
                                                 arith::FastMathFlags::reassoc))
    return type;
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

/// An f32 holds too few bits to round an integer to bf16 through it.
static Terms convertToBrainFloat(Operation *op, const Terms &x) {
  bool isSigned = isa<arith::SIToFPOp>(op);
  return {
      ieee::fromInteger(x[0].resize(x[0].getWidth() > 32 ? 64 : 32, isSigned),
                        isSigned, op->getResult(0).getType())};
}

/// Computes both results of a narrow op in one wide integer.
static Terms computeExtended(Operation *op, const Terms &x) {
  int bits = x[0].getWidth(), wide = bits <= 16 ? 32 : 64;
  bool isSigned = isa<arith::MulSIExtendedOp>(op);
  Term a = x[0].resize(wide, isSigned), b = x[1].resize(wide, isSigned);
  Term whole = isa<arith::AddUIExtendedOp>(op) ? a + b : a * b;
  return {whole.resize(bits),
          (whole >> bits).resize(x[0].like(op->getResult(1)).getWidth())};
}

/// Expands the ops that cannot just be done in a wider type.
static void expandUnwidenable(Operation *op) {
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
      op->getResult(0).getType().isBF16())
    expandOp(op, [&](const Terms &x) { return convertToBrainFloat(op, x); });
  else if (isa<arith::AddUIExtendedOp, arith::MulSIExtendedOp,
               arith::MulUIExtendedOp>(op) &&
           op->getResult(0).getType().isInteger() &&
           op->getResult(0).getType().getIntOrFloatBitWidth() < 32)
    expandOp(op, [&](const Terms &x) { return computeExtended(op, x); });
}

namespace {
struct EmulateNarrowArithmetic final
    : cg::impl::EmulateNarrowArithmeticPassBase<EmulateNarrowArithmetic> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    getOperation()->walk(avoidDoubleRounding);
    getOperation()->walk(expandUnwidenable);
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
