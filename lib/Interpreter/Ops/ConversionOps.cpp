// Constants, selects and casts of scalars and vectors.

#include "cg/Interpreter/Ops/Elementwise.h"
#include "cg/Interpreter/Ops/Ops.h"
#include "cg/Interpreter/Ops/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"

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
  if (!readElements(attr, [&](uint64_t bits) { slots.push_back({bits}); }))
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
    d.alias(result,
            d.constant(real.getValue().bitcastToAPInt().getZExtValue()));
  else if (auto elements = dyn_cast_if_present<ElementsAttr>(value))
    decodeElementsConstant(d, result, elements);
  else
    d.emitUnsupported("with this kind of value");
}

static void decodeSizeOf(Decoder &d, index::SizeOfOp op) {
  d.alias(op, d.constant(ScalarType::of(op.getType()).getWidth()));
}

static void decodeSelect(Decoder &d, arith::SelectOp op) {
  Reg condition = d.reg(op.getCondition());
  if (isView(op.getType()) && !mapsOverViews(op))
    return d.emit([=, a = d.view(op.getTrueValue()),
                   b = d.view(op.getFalseValue()), to = d.view(op)](Thread &t) {
      t[to] = t[t.scalar(condition).bits ? a : b];
      return t.requireDefined(t.scalar(condition), "to choose a buffer");
    });
  d.emit([=, a = d.reg(op.getTrueValue()), b = d.reg(op.getFalseValue()),
          result = d.reg(op)](Thread &t) {
    for (uint32_t i = 0; i < result.count; ++i) {
      Slot choice = t[condition][condition.count == 1 ? 0 : i];
      Slot chosen = t[choice.bits ? a : b][i];
      t[result][i] = {chosen.bits, std::max(chosen.taint, choice.taint)};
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

static OpTable::Handler resizing(bool isSigned) {
  return [=](Decoder &d, Operation *op) {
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

static void decodeTruncF(Decoder &d, arith::TruncFOp op) {
  if (!op.getRoundingmode())
    return resizing(/*isSigned=*/true)(d, op);
  emitConversion(d, op,
                 [mode = getRoundingMode(*op.getRoundingmode())](
                     ScalarType from, ScalarType to, uint64_t bits) {
                   if (const NarrowFloat *narrow = to.getNarrowFloat())
                     return narrow->encode(from.toDouble(bits), mode);
                   APFloat value(from.toDouble(bits));
                   bool losesInfo = false;
                   value.convert(APFloat::IEEEsingle(), mode, &losesInfo);
                   return value.bitcastToAPInt().getZExtValue();
                 });
}

static void decodeIntegerToFloat(Decoder &d, Operation *op) {
  bool isSigned = isa<arith::SIToFPOp>(op);
  emitConversion(d, op, [=](ScalarType from, ScalarType to, uint64_t bits) {
    bool isNegative = isSigned && from.toSigned(bits) < 0;
    return to.fromInteger(isNegative ? from.wrap(-bits) : bits, isNegative);
  });
}

static void decodeFloatToInteger(Decoder &d, Operation *op) {
  bool isSigned = isa<arith::FPToSIOp>(op);
  auto to = ScalarType::of(op->getResult(0).getType());
  double end = std::ldexp(1.0, to.getWidth() - isSigned);
  uint64_t greatest = to.wrap(-1) >> isSigned;
  d.emit([=, from = ScalarType::of(op->getOperand(0).getType()),
          source = d.reg(op->getOperand(0)),
          result = d.reg(op->getResult(0))](Thread &t) {
    for (auto [real, integer] : llvm::zip(t[source], t[result])) {
      double value = std::trunc(from.toDouble(real.bits));
      integer.taint = real.taint;
      if (value >= (isSigned ? -end : 0) && value < end) {
        integer.bits = isSigned ? to.wrap(static_cast<int64_t>(value))
                                : static_cast<uint64_t>(value);
        continue;
      }
      integer.bits =
          std::isnan(value) ? 0 : to.wrap(value > 0 ? greatest : ~greatest);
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
  emitMap(
      d, d.reg(op->getResult(0)), "",
      [=, divides = static_cast<bool>(truncation)](uint64_t bits,
                                                   uint64_t scaleBits) {
        double scale = std::exp2(std::logb(scaleType.toDouble(scaleBits)));
        double value = from.toDouble(bits);
        return to.fromDouble(divides ? value / scale : value * scale);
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
  table.addAll<arith::SIToFPOp, arith::UIToFPOp>(decodeIntegerToFloat);
  table.addAll<arith::FPToSIOp, arith::FPToUIOp>(decodeFloatToInteger);
  table.add(decodeScalarBitcast);
  table.add(decodeSelect);
  table.add(decodeSizeOf);
  table.add(decodeTruncF);
  table.add(decodeTruncI);
}

} // namespace cg::interp
