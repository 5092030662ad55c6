// Constants, selects and casts of scalars and vectors.

#include "Elementwise.h"
#include "Ops.h"
#include "Rounding.h"
#include "Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {

static void decodeElementsConstant(Decoder &d, Value result,
                                   ElementsAttr attr) {
  auto type = cast<ShapedType>(result.getType());
  if (isView(type)) {
    if (std::optional<View> constant =
            createConstant(d, type, attr, Storage::Tensor, result.getLoc()))
      d.emit(
          [view = *constant, to = d.view(result)](Thread &t) { t[to] = view; });
    return;
  }
  std::vector<Slot> slots;
  if (!readElements(attr, [&, element = ScalarType::of(type)](uint64_t bits) {
        slots.push_back(makeConstant(d.machine, element, bits));
      }))
    return d.emitUnsupported("whose data is absent");
  slots.resize(type.getNumElements(), Slot(slots.front()));
  d.alias(result, d.constants(slots));
}

static void decodeConstant(Decoder &d, Operation *op) {
  Value result = op->getResult(0);
  Attribute value;
  matchPattern(op, m_Constant(&value));
  if (auto integer = dyn_cast_if_present<IntegerAttr>(value))
    d.alias(result, d.constant(integer.getValue().getZExtValue()));
  else if (auto real = dyn_cast_if_present<FloatAttr>(value))
    d.alias(result, d.constants(makeConstant(
                        d.machine, ScalarType::of(real.getType()),
                        real.getValue().bitcastToAPInt().getZExtValue())));
  else if (auto elements = dyn_cast_if_present<ElementsAttr>(value))
    decodeElementsConstant(d, result, elements);
  else
    d.emitUnsupported("with this kind of value");
}

static void decodeSizeOf(Decoder &d, index::SizeOfOp op) {
  d.alias(op, d.constant(ScalarType::of(op.getType()).getWidth()));
}

/// `chosen`, where rounding could as well have chosen `other`.
static Slot doubtChoice(Machine &machine, ScalarType type, Slot chosen,
                        const Slot &other) {
  if (type.isFloat()) {
    ShadowArithmetic floats(machine, type);
    return floats.write(floats.doubt(floats.read(chosen), floats.read(other)),
                        chosen.taint);
  }
  if (chosen.bits != other.bits || other.tag == doubtfulTag)
    markDoubtful(chosen);
  return chosen;
}

static void decodeSelect(Decoder &d, Operation *op) {
  Reg condition = d.reg(op->getOperand(0));
  Value ifTrue = op->getOperand(1), ifFalse = op->getOperand(2);
  if (isView(ifTrue.getType()) && !mapsOverViews(op))
    return d.emit([=, a = d.view(ifTrue), b = d.view(ifFalse),
                   to = d.view(op->getResult(0))](Thread &t) {
      t[to] = t[t.scalar(condition).bits ? a : b];
      return t.requireDefined(t.scalar(condition), "to choose a buffer");
    });
  d.emit([=, a = d.reg(ifTrue), b = d.reg(ifFalse),
          result = d.reg(op->getResult(0)),
          type = ScalarType::find(ifTrue.getType())](Thread &t) {
    for (uint32_t i = 0; i < result.count; ++i) {
      const Slot &choice = t[condition][condition.count == 1 ? 0 : i];
      Slot chosen = t[choice.bits ? a : b][i];
      chosen.taint = std::max(chosen.taint, choice.taint);
      if (choice.tag == doubtfulTag && type)
        chosen =
            doubtChoice(t.machine, *type, chosen, t[choice.bits ? b : a][i]);
      t[result][i] = chosen;
    }
  });
}

/// `convert` takes the operand's type, the result's, and the operand's bits.
template <typename Convert>
static void emitConversion(Decoder &d, Operation *op, Convert convert) {
  auto from = ScalarType::of(op->getOperand(0).getType());
  auto to = ScalarType::of(op->getResult(0).getType());
  emitMap(
      d, d.reg(op->getResult(0)), "the result's type cannot hold this value",
      [=](uint64_t bits) { return convert(from, to, bits); },
      d.reg(op->getOperand(0)));
}

/// For a shadow run. `convert` takes the arithmetic of the result's type, and
/// the operand's estimate.
template <typename Convert>
static void emitShadowConversion(Decoder &d, Operation *op, Convert convert) {
  ShadowArithmetic from(d.machine, ScalarType::of(op->getOperand(0).getType())),
      to(d.machine, ScalarType::of(op->getResult(0).getType()), op);
  emitShadowMap(
      d, d.reg(op->getResult(0)),
      [=](const Slot &slot) { return to.write(convert(to, from.read(slot))); },
      d.reg(op->getOperand(0)));
}

static OpTable::Handler resizing(bool isSigned) {
  return [=](Decoder &d, Operation *op) {
    if (d.machine.options.shadowing &&
        ScalarType::of(op->getResult(0).getType()).isFloat())
      return emitShadowConversion(
          d, op, [](const auto &to, Estimate x) { return to.convert(x); });
    emitConversion(d, op, [=](ScalarType from, ScalarType to, uint64_t bits) {
      return convertBits(from, to, isSigned, bits);
    });
  };
}

static void decodeTruncI(Decoder &d, arith::TruncIOp op) {
  emitConversion(d, op,
                 [nsw = op.hasNoSignedWrap(), nuw = op.hasNoUnsignedWrap()](
                     ScalarType from, ScalarType to, uint64_t bits) {
                   bool overflows =
                       (nsw && to.toSigned(bits) != from.toSigned(bits)) ||
                       (nuw && to.wrap(bits) != bits);
                   return overflows ? MaybeBits() : to.wrap(bits);
                 });
}

static llvm::RoundingMode getRoundingMode(arith::RoundingMode mode) {
  switch (mode) {
  case arith::RoundingMode::downward:
    return llvm::RoundingMode::TowardNegative;
  case arith::RoundingMode::upward:
    return llvm::RoundingMode::TowardPositive;
  case arith::RoundingMode::toward_zero:
    return llvm::RoundingMode::TowardZero;
  case arith::RoundingMode::to_nearest_away:
    return llvm::RoundingMode::NearestTiesToAway;
  default:
    return llvm::RoundingMode::NearestTiesToEven;
  }
}

static uint64_t roundInMode(ScalarType to, double value,
                            llvm::RoundingMode mode) {
  if (const NarrowFloat *narrow = to.getNarrowFloat())
    return narrow->encode(value, mode);
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(APFloat::IEEEsingle(), mode, &losesInfo);
  return rounded.bitcastToAPInt().getZExtValue();
}

void emitRounding(Decoder &d, Operation *op, llvm::RoundingMode mode) {
  if (mode == llvm::RoundingMode::NearestTiesToEven)
    return resizing(/*isSigned=*/true)(d, op);
  // A program that names the direction means the rounding.
  if (d.machine.options.shadowing)
    return emitShadowConversion(d, op, [=](const auto &to, Estimate x) {
      return to.apply(FunctionKind::Step, x, [&](const double *value) {
        return to.type.toDouble(roundInMode(to.type, *value, mode));
      });
    });
  emitConversion(d, op, [=](ScalarType from, ScalarType to, uint64_t bits) {
    return roundInMode(to, from.toDouble(bits), mode);
  });
}

static void decodeTruncF(Decoder &d, arith::TruncFOp op) {
  emitRounding(d, op,
               getRoundingMode(op.getRoundingmode().value_or(
                   arith::RoundingMode::to_nearest_even)));
}

static void decodeConstrainedTruncation(Decoder &d,
                                        LLVM::ConstrainedFPTruncIntr op) {
  if (op.getRoundingmode() >= LLVM::RoundingMode::Dynamic)
    return d.emitUnsupported("that does not say how it rounds");
  emitRounding(d, op, static_cast<llvm::RoundingMode>(op.getRoundingmode()));
}

static void decodeIntegerToFloat(Decoder &d, Operation *op, bool isSigned) {
  if (d.machine.options.shadowing)
    return emitShadowMap(
        d, d.reg(op->getResult(0)),
        [=, from = ScalarType::of(op->getOperand(0).getType()),
         to = ShadowArithmetic(d.machine,
                               ScalarType::of(op->getResult(0).getType()))](
            const Slot &slot) {
          return to.write(to.convert(slot, from, isSigned));
        },
        d.reg(op->getOperand(0)));
  emitConversion(d, op, [=](ScalarType from, ScalarType to, uint64_t bits) {
    bool isNegative = isSigned && from.toSigned(bits) < 0;
    return to.fromInteger(isNegative ? from.wrap(-bits) : bits, isNegative);
  });
}

/// Rounds toward zero. In a shadow run, marks `integer` if that is in doubt.
static double truncate(Machine &machine, ScalarType type, const Slot &real,
                       Slot &integer) {
  if (!machine.options.shadowing)
    return std::trunc(type.toDouble(real.bits));
  ShadowArithmetic floats(machine, type);
  Estimate whole = floats.apply(FunctionKind::Step, floats.read(real),
                                [](const double *x) { return std::trunc(*x); });
  if (whole.variance > 0)
    markDoubtful(integer, std::sqrt(whole.variance));
  return whole.value;
}

static void decodeFloatToInteger(Decoder &d, Operation *op, bool isSigned) {
  auto to = ScalarType::of(op->getResult(0).getType());
  double end = std::ldexp(1.0, to.getWidth() - isSigned);
  uint64_t greatest = to.wrap(-1) >> isSigned;
  d.emit([=, from = ScalarType::of(op->getOperand(0).getType()),
          source = d.reg(op->getOperand(0)),
          result = d.reg(op->getResult(0))](Thread &t) {
    for (auto [real, integer] : llvm::zip(t[source], t[result])) {
      integer = {0, real.taint};
      double value = truncate(t.machine, from, real, integer);
      if (value >= (isSigned ? -end : 0) && value < end) {
        integer.bits = isSigned ? to.wrap(static_cast<int64_t>(value))
                                : static_cast<uint64_t>(value);
        continue;
      }
      integer.bits =
          std::isnan(value) ? 0 : to.wrap(value > 0 ? greatest : ~greatest);
      if (t.machine.options.shadowing)
        markDoubtful(integer);
      if (!integer.taint)
        integer.taint = t.machine.addSaturation(op);
    }
  });
}

static void decodeScalarBitcast(Decoder &d, arith::BitcastOp op) {
  d.alias(op, d.reg(op.getIn()));
}

/// Only the exponent of the scale counts. It multiplies a value that is
/// extended, and divides one that is truncated.
static void decodeScaling(Decoder &d, Operation *op) {
  auto from = ScalarType::of(op->getOperand(0).getType());
  auto scaleType = ScalarType::of(op->getOperand(1).getType());
  auto to = ScalarType::of(op->getResult(0).getType());
  auto truncation = dyn_cast<arith::ScalingTruncFOp>(op);
  if (d.reg(op->getOperand(1)).count != d.reg(op->getResult(0)).count ||
      (truncation && truncation.getRoundingmode()))
    return d.emitUnsupported("with a shared scale or a rounding mode");
  auto getFactor = [=, sign = truncation ? -1 : 1](uint64_t scaleBits) {
    return std::exp2(sign * std::logb(scaleType.toDouble(scaleBits)));
  };
  if (d.machine.options.shadowing)
    return emitShadowMap(
        d, d.reg(op->getResult(0)),
        [=, source = ShadowArithmetic(d.machine, from),
         floats = ShadowArithmetic(d.machine, to)](const Slot &x,
                                                   const Slot &scale) {
          return floats.write(floats.multiply(
              source.read(x), Estimate::exactly(getFactor(scale.bits))));
        },
        d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
  emitMap(
      d, d.reg(op->getResult(0)), "",
      [=](uint64_t bits, uint64_t scaleBits) {
        return to.fromDouble(from.toDouble(bits) * getFactor(scaleBits));
      },
      d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
}

void addConversionOps(OpTable &table) {
  table.addAll<arith::ScalingExtFOp, arith::ScalingTruncFOp>(decodeScaling);
  table.addAll<arith::ConstantOp, index::ConstantOp, index::BoolConstantOp>(
      decodeConstant);
  table.addAll<arith::ExtSIOp, arith::ExtFOp, arith::IndexCastOp,
               index::CastSOp>(resizing(/*isSigned=*/true));
  table.addAll<arith::ExtUIOp, arith::IndexCastUIOp, index::CastUOp>(
      resizing(/*isSigned=*/false));
  auto with = [](auto *decode, bool isSigned) {
    return [=](Decoder &d, Operation *op) { decode(d, op, isSigned); };
  };
  table.addAll<arith::SIToFPOp>(with(decodeIntegerToFloat, true));
  table.addAll<arith::UIToFPOp>(with(decodeIntegerToFloat, false));
  table.addAll<arith::FPToSIOp>(with(decodeFloatToInteger, true));
  table.addAll<arith::FPToUIOp>(with(decodeFloatToInteger, false));
  table.addAll<arith::SelectOp>(decodeSelect);
  table.add(decodeConstrainedTruncation, decodeScalarBitcast, decodeSizeOf,
            decodeTruncF, decodeTruncI);
}

} // namespace cg::interp
