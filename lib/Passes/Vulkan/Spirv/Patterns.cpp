// Upstream's patterns convert most ops. Ours take those that depend on how a
// register holds a narrow type, and the few that upstream lacks.

#include "Patterns.h"

#include "Registers.h"
#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Conversion/UBToSPIRV/UBToSPIRV.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace cg;

namespace {
/// Gives the register of the one result of `op`, or null to leave it to others.
using Lowering = Value (*)(RegisterWriter &out, Operation *op,
                           ValueRange operands);

struct RegisterPattern final : ConversionPattern {
  RegisterPattern(const TypeConverter &converter, MLIRContext *context,
                  StringRef name, Lowering lowering, const Target &target)
      : ConversionPattern(converter, name, /*benefit=*/2, context),
        lowering(lowering), target(target) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    RegisterWriter out({op->getLoc(), rewriter}, target);
    Value result =
        op->getNumResults() == 1 ? lowering(out, op, operands) : nullptr;
    if (result)
      rewriter.replaceOp(op, result);
    return success(result != nullptr);
  }

  Lowering lowering;
  const Target &target;
};
} // namespace

static Type getResultType(Operation *op) { return op->getResult(0).getType(); }

static bool isNarrowInteger(Type type) {
  return type.isSignlessInteger() && !type.isInteger(1) &&
         type.getIntOrFloatBitWidth() < 32;
}

static Value lowerConstant(RegisterWriter &out, Operation *op, ValueRange) {
  Type type = getResultType(op), held = getRegisterType(type, out.target);
  if (!held || held == type)
    return nullptr;
  Attribute value = cast<arith::ConstantOp>(op).getValue();
  auto number = dyn_cast<FloatAttr>(value);
  if (held.isF32())
    return out.make<spirv::ConstantOp>(
        held, out.getF32FloatAttr(number.getValue().convertToFloat()));
  APInt bits = number ? number.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(value).getValue();
  if (isa<VectorType>(held)) {
    Value low = out.word(bits.getZExtValue());
    return out.join({low, out.word(bits.getZExtValue() >> 32)});
  }
  if (held.isInteger(64))
    return out.make<spirv::ConstantOp>(held, out.getIntegerAttr(held, bits));
  return out.word(bits.getZExtValue());
}

/// Between an index and an i32 or an i64.
static Value lowerIndexCast(RegisterWriter &out, Operation *op,
                            ValueRange operands) {
  Value value = operands[0];
  Type held = getRegisterType(getResultType(op), out.target);
  bool isSigned = isa<arith::IndexCastOp>(op);
  if (value.getType() == held)
    return value;
  if (out.target.hasWideTypes)
    return isSigned ? out.make<spirv::SConvertOp>(held, value)
                    : out.make<spirv::UConvertOp>(held, value);
  if (held.isInteger(32))
    return out.split(value).front();
  return out.join({value, isSigned ? out.make<spirv::ShiftRightArithmeticOp>(
                                         value, out.word(31))
                                   : out.word(0)});
}

static Value lowerExtension(RegisterWriter &out, Operation *op,
                            ValueRange operands) {
  Type source = op->getOperand(0).getType();
  if (!isNarrowInteger(source) || !getResultType(op).isInteger(32))
    return nullptr;
  unsigned bits = source.getIntOrFloatBitWidth();
  return isa<arith::ExtSIOp>(op) ? out.signExtend(operands[0], bits)
                                 : out.mask(operands[0], bits);
}

static Value lowerTruncation(RegisterWriter &, Operation *op,
                             ValueRange operands) {
  return isNarrowInteger(getResultType(op)) &&
                 operands[0].getType().isInteger(32)
             ? operands[0]
             : nullptr;
}

/// Rounds an f32 to a multiple of f16's spacing at its size. A conversion to
/// f16 alone would not do, since drivers drop one that is followed by its
/// inverse.
static Value roundToHalf(RegisterWriter &out, Value value) {
  constexpr uint32_t exponentBits = 0x7f800000, leastNormal = 0x38800000,
                     binade = 1 << 23;
  Type real = value.getType();
  auto number = [&](float constant) {
    return out.make<spirv::ConstantOp>(real, out.getF32FloatAttr(constant));
  };
  auto times = [&](Value factor, Value bits) {
    return out.make<spirv::FMulOp>(factor,
                                   out.make<spirv::BitcastOp>(real, bits));
  };
  Value bits = out.make<spirv::BitcastOp>(out.getI32Type(), value);
  Value size = out.make<spirv::BitwiseAndOp>(bits, out.word(exponentBits));
  Value spacing = out.add(
      out.make<spirv::GLUMaxOp>(size, out.word(leastNormal)), -10 * binade);
  Value inverse =
      out.make<spirv::ISubOp>(out.word(exponentBits - binade), spacing);
  Value rounded =
      times(out.make<spirv::GLRoundEvenOp>(times(value, inverse)), spacing);
  Value magnitude = out.make<spirv::GLFAbsOp>(rounded);
  Value overflows =
      out.make<spirv::FOrdGreaterThanOp>(magnitude, number(65504));
  return out.make<spirv::SelectOp>(
      overflows, out.make<spirv::FMulOp>(rounded, number(INFINITY)), rounded);
}

static Value lowerRounding(RegisterWriter &out, Operation *op,
                           ValueRange operands) {
  Type type = getResultType(op), wide = out.getF32Type();
  Value value = operands[0];
  if ((!type.isF16() && !type.isBF16()) || value.getType() != wide)
    return nullptr;
  if (type.isF16()) {
    value = roundToHalf(out, value);
    return out.target.hasNarrowTypes ? out.make<spirv::FConvertOp>(type, value)
                                     : value;
  }
  Value bits = out.make<spirv::BitcastOp>(out.getI32Type(), value);
  Value isOdd = out.mask(out.shiftRight(bits, 16), 1);
  Value rounded = out.make<spirv::IAddOp>(bits, out.add(isOdd, 0x7fff));
  Value isNan = out.make<spirv::IsNanOp>(value);
  Value high = out.shiftRight(
      out.make<spirv::SelectOp>(isNan, out.word(0x7fc00000), rounded), 16);
  return out.unpack(high, type, 1).front();
}

static Value lowerBitcast(RegisterWriter &out, Operation *op,
                          ValueRange operands) {
  Type source = op->getOperand(0).getType(), type = getResultType(op);
  if (!getRegisterType(source, out.target) ||
      !getRegisterType(type, out.target) || type.getIntOrFloatBitWidth() >= 32)
    return nullptr;
  return out.unpack(out.pack(operands, source), type, 1).front();
}

/// Upstream gives the remainder of the least integer the wrong sign.
static Value lowerRemainder(RegisterWriter &out, Operation *,
                            ValueRange operands) {
  Value quotient = out.make<spirv::SDivOp>(operands[0], operands[1]);
  return out.make<spirv::ISubOp>(
      operands[0], out.make<spirv::IMulOp>(quotient, operands[1]));
}

static Value lowerCast(RegisterWriter &, Operation *, ValueRange operands) {
  return operands.size() == 1 ? operands[0] : nullptr;
}

static Value lowerTrailingZeros(RegisterWriter &out, Operation *,
                                ValueRange operands) {
  if (!operands[0].getType().isInteger(32))
    return nullptr;
  Value lowest = out.make<spirv::GLFindILsbOp>(operands[0]);
  return out.make<spirv::GLUMinOp>(lowest, out.word(32));
}

static Value lowerPopulationCount(RegisterWriter &out, Operation *,
                                  ValueRange operands) {
  return operands[0].getType().isInteger(32)
             ? out.make<spirv::BitCountOp>(operands[0])
             : nullptr;
}

/// Upstream's serializer names the wrong predecessor for a loop that starts in
/// the header of another. Inside a branch it has a block of its own.
static void moveOutOfHeader(scf::WhileOp loop) {
  auto outer = dyn_cast<scf::WhileOp>(loop->getParentOp());
  if (!outer || loop->getBlock() != outer.getBeforeBody())
    return;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto branch =
      scf::IfOp::create(builder, loop.getResultTypes(),
                        arith::ConstantIntOp::create(builder, 1, /*width=*/1),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop->replaceAllUsesWith(branch);
  builder.setInsertionPointToEnd(branch.thenBlock());
  loop->moveBefore(scf::YieldOp::create(builder, loop.getResults()));
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(
      builder,
      llvm::map_to_vector(loop.getResultTypes(), [&](Type type) -> Value {
        return ub::PoisonOp::create(builder, type);
      }));
}

LogicalResult cg::convertScalarOps(spirv::ModuleOp module,
                                   spirv::TargetEnvAttr environment,
                                   const Target &target) {
  module.walk(moveOutOfHeader);
  MLIRContext *context = module.getContext();
  SPIRVTypeConverter converter(environment);
  converter.addConversion([&](Type type) -> std::optional<Type> {
    if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type))
      return getMatrixType(matrix);
    if (isa<BaseMemRefType>(type))
      return Type();
    return type.isIntOrIndexOrFloat()
               ? std::optional(getRegisterType(type, target))
               : std::nullopt;
  });

  RewritePatternSet patterns(context);
  ScfToSPIRVContext loops;
  arith::populateArithToSPIRVPatterns(converter, patterns);
  populateGPUToSPIRVPatterns(converter, patterns);
  populateGpuWMMAToSPIRVCoopMatrixKHRConversionPatterns(converter, patterns);
  populateMathToSPIRVPatterns(converter, patterns);
  populateSCFToSPIRVPatterns(converter, loops, patterns);
  ub::populateUBToSPIRVConversionPatterns(converter, patterns);
  for (auto [name, lowering] :
       std::initializer_list<std::pair<StringRef, Lowering>>{
           {"arith.bitcast", lowerBitcast},
           {"arith.constant", lowerConstant},
           {"arith.extsi", lowerExtension},
           {"arith.extui", lowerExtension},
           {"arith.index_cast", lowerIndexCast},
           {"arith.index_castui", lowerIndexCast},
           {"arith.remsi", lowerRemainder},
           {"arith.truncf", lowerRounding},
           {"arith.trunci", lowerTruncation},
           {"builtin.unrealized_conversion_cast", lowerCast},
           {"math.ctpop", lowerPopulationCount},
           {"math.cttz", lowerTrailingZeros}})
    patterns.add<RegisterPattern>(converter, context, name, lowering, target);

  ConversionTarget legal(*context);
  // Upstream has second patterns, for OpenCL.
  legal.addDynamicallyLegalDialect<spirv::SPIRVDialect>([](Operation *op) {
    return !op->getName().getStringRef().starts_with("spirv.CL.") &&
           !isa<spirv::OrderedOp, spirv::UnorderedOp>(op);
  });
  // A fold could join the two steps in which a narrow type is widened.
  return applyFullConversion(
      module, legal, std::move(patterns),
      {.foldingMode = DialectConversionFoldingMode::AfterPatterns});
}
