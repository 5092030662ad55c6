// Builds anew the TOSA ops that `markOutdatedTosa` has renamed.

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "Foreign/Syntax/ForeignDialects.h"
#include "Foreign/Syntax/ForeignOps.h"
#include "Upgrade.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"

using namespace mlir;
using namespace cg;

namespace {
/// Turns the attributes of an old op into what the new one takes.
class TosaUpgrade {
public:
  explicit TosaUpgrade(Operation *op)
      : op(op), builder(op->getLoc(), op),
        state(op->getLoc(), op->getName().stripDialect()) {
    state.addOperands(op->getOperands());
    state.addTypes(op->getResultTypes());
    state.addAttributes(op->getAttrs());
    if (auto properties =
            dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()))
      state.addAttributes(properties.getValue());
  }

  /// Returns the op that has replaced the old one.
  FailureOr<Operation *> run();

private:
  LogicalResult moveAttributes(StringRef name);
  LogicalResult addShapes(ArrayRef<StringRef> names);
  FailureOr<SmallVector<int64_t>> takeConstantOperand();
  void addScalar(Type type, int64_t value);
  std::pair<int64_t, int64_t> takeZeroPoints();
  void addZeroPoints();
  void setAccumulator();
  LogicalResult setClampBounds();
  LogicalResult addList(StringRef name, Type element);
  LogicalResult moveRescaleAttributes();
  LogicalResult setOutputPadding();

  Type getInputElement(size_t index = 0) const {
    return getElementTypeOrSelf(state.operands[index]);
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
  OperationState state;
};
} // namespace

LogicalResult TosaUpgrade::addShapes(ArrayRef<StringRef> names) {
  for (StringRef name : names) {
    auto list = getIntegerList(state.attributes.erase(name));
    if (!list)
      return emitError(op->getLoc()) << "expected a list '" << name << "'";
    state.addOperands(tosa::getTosaConstShape(builder, *list));
  }
  return success();
}

FailureOr<SmallVector<int64_t>> TosaUpgrade::takeConstantOperand() {
  Attribute value;
  if (matchPattern(state.operands[1], m_Constant(&value))) {
    state.operands.erase(state.operands.begin() + 1);
    if (auto list = getIntegerList(value))
      return *list;
  }
  return emitError(op->getLoc(),
                   "the second operand has to be a constant today");
}

static Attribute wrapInteger(Type type, int64_t value) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return IntegerAttr::get(type, APInt(64, value).sextOrTrunc(width));
}

void TosaUpgrade::addScalar(Type type, int64_t value) {
  auto tensor = RankedTensorType::get({1}, type);
  Attribute scalar = isa<FloatType>(type)
                         ? Attribute(builder.getFloatAttr(type, value))
                         : wrapInteger(type, value);
  state.addOperands({tosa::ConstOp::create(
      builder, op->getLoc(), tensor, DenseElementsAttr::get(tensor, scalar))});
}

/// They have been a dictionary, an attribute of their own kind, and attributes
/// of the op.
std::pair<int64_t, int64_t> TosaUpgrade::takeZeroPoints() {
  Attribute quantization = state.attributes.erase("quantization_info");
  auto dictionary = dyn_cast_if_present<DictionaryAttr>(quantization);
  auto take = [&](ArrayRef<StringRef> names) -> int64_t {
    for (StringRef name : names)
      if (auto point = dyn_cast_if_present<IntegerAttr>(
              dictionary ? dictionary.get(name) : state.attributes.erase(name)))
        return point.getValue().trySExtValue().value_or(0);
    return 0;
  };
  if (auto conv =
          dyn_cast_if_present<tosa::ConvOpQuantizationAttr>(quantization))
    return {conv.getInputZp(), conv.getWeightZp()};
  if (auto matmul =
          dyn_cast_if_present<tosa::MatMulOpQuantizationAttr>(quantization))
    return {matmul.getAZp(), matmul.getBZp()};
  if (auto unary =
          dyn_cast_if_present<tosa::UnaryOpQuantizationAttr>(quantization))
    return {unary.getInputZp(), unary.getOutputZp()};
  if (auto pad = dyn_cast_if_present<tosa::PadOpQuantizationAttr>(quantization))
    return {pad.getInputZp(), 0};
  return {take({"input_zp", "input1_zp", "a_zp"}),
          take({"weight_zp", "output_zp", "b_zp"})};
}

void TosaUpgrade::addZeroPoints() {
  std::pair<int64_t, int64_t> points = takeZeroPoints();
  Type second = getInputElement(state.operands.size() > 1);
  addScalar(getInputElement(), points.first);
  addScalar(second, points.second);
}

void TosaUpgrade::setAccumulator() {
  Type result = getElementTypeOrSelf(state.types.front());
  Type wide = isa<FloatType>(result)
                  ? Type(builder.getF32Type())
                  : builder.getIntegerType(
                        std::max(32u, result.getIntOrFloatBitWidth()));
  if (!state.attributes.get("acc_type"))
    state.addAttribute("acc_type", TypeAttr::get(wide));
}

LogicalResult TosaUpgrade::setClampBounds() {
  Type type = getInputElement();
  for (std::string bound : {"min", "max"}) {
    auto real =
        dyn_cast_if_present<FloatAttr>(state.attributes.erase(bound + "_fp"));
    auto whole = dyn_cast_if_present<IntegerAttr>(
        state.attributes.erase(bound + "_int"));
    if (isa<FloatType>(type) ? !real : !whole)
      return emitError(op->getLoc())
             << "expected '" << bound << "_fp' and '" << bound << "_int'";
    if (isa<FloatType>(type)) {
      state.addAttribute(bound + "_val",
                         builder.getFloatAttr(type, real.getValueAsDouble()));
      continue;
    }
    unsigned width = type.getIntOrFloatBitWidth();
    APInt wide = whole.getValue().sext(65);
    APInt narrow =
        type.isUnsignedInteger()
            ? llvm::APIntOps::smax(wide, APInt(65, 0)).truncUSat(width)
            : wide.truncSSat(width);
    state.addAttribute(bound + "_val", builder.getIntegerAttr(type, narrow));
  }
  return success();
}

LogicalResult TosaUpgrade::addList(StringRef name, Type element) {
  auto list = getIntegerList(state.attributes.erase(name));
  if (!list)
    return emitError(op->getLoc()) << "expected a list '" << name << "'";
  auto type = RankedTensorType::get(std::ssize(*list), element);
  auto values = llvm::map_to_vector(
      *list, [&](int64_t value) { return wrapInteger(element, value); });
  state.addOperands({tosa::ConstOp::create(
      builder, op->getLoc(), type, DenseElementsAttr::get(type, values))});
  return success();
}

/// The attributes became operands in two stages.
LogicalResult TosaUpgrade::moveRescaleAttributes() {
  auto isSet = [&](StringRef name) {
    auto flag = dyn_cast_if_present<BoolAttr>(state.attributes.get(name));
    return flag && flag.getValue();
  };
  if (state.operands.size() == 1 &&
      (failed(addList("multiplier",
                      builder.getIntegerType(isSet("scale32") ? 32 : 16))) ||
       failed(addList("shift", builder.getI8Type()))))
    return failure();
  for (auto [side, type] :
       {std::pair("input", getInputElement()),
        std::pair("output", getElementTypeOrSelf(state.types.front()))}) {
    if (auto point = dyn_cast_if_present<IntegerAttr>(
            state.attributes.erase(side + std::string("_zp"))))
      addScalar(type, point.getValue().getSExtValue());
    std::string flag = side + std::string("_unsigned");
    state.attributes.set(
        flag, builder.getBoolAttr(isSet(flag) || type.isUnsignedInteger()));
  }
  if (state.attributes.get("double_round"))
    state.attributes.set(
        "rounding_mode",
        tosa::RoundingModeAttr::get(op->getContext(),
                                    isSet("double_round") && isSet("scale32")
                                        ? tosa::RoundingMode::DOUBLE_ROUND
                                        : tosa::RoundingMode::SINGLE_ROUND));
  state.attributes.erase("double_round");
  return success();
}

/// `out_pad` has cropped the result and then, later, extended it; and at first
/// it had only the top and the left. The shapes tell which is meant.
LogicalResult TosaUpgrade::setOutputPadding() {
  state.attributes.erase("out_shape");
  auto dilation = getIntegerList(state.attributes.erase("dilation"));
  auto pad = getIntegerList(state.attributes.get("out_pad"));
  auto stride = getIntegerList(state.attributes.get("stride"));
  if (state.operands.size() < 3 || !pad || !stride || stride->size() != 2 ||
      (pad->size() != 2 && pad->size() != 4) ||
      (dilation && *dilation != SmallVector<int64_t>{1, 1}))
    return emitError(
        op->getLoc(),
        "expected three operands, 'out_pad', 'stride' and no dilation");
  auto getSize = [](Type type, int axis) -> std::optional<uint64_t> {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || tensor.getRank() != 4 || tensor.isDynamicDim(axis))
      return std::nullopt;
    return tensor.getDimSize(axis);
  };
  SmallVector<int64_t> padding;
  for (int axis : {1, 2}) {
    auto input = getSize(state.operands[0].getType(), axis);
    auto filter = getSize(state.operands[1].getType(), axis);
    auto result = getSize(state.types.front(), axis);
    bool hasBoth = pad->size() == 4;
    uint64_t low = (*pad)[(axis - 1) * (1 + hasBoth)];
    uint64_t high = hasBoth ? (*pad)[2 * axis - 1] : 0;
    uint64_t added = low + high;
    if (input && filter && result)
      added = *result - (*input - 1) * (*stride)[axis - 1] - *filter;
    if (!hasBoth || (added != low + high && added == -(low + high)))
      std::tie(low, high) = std::pair(-low, added + low);
    padding.append({static_cast<int64_t>(low), static_cast<int64_t>(high)});
  }
  state.attributes.set("out_pad", builder.getDenseI64ArrayAttr(padding));
  return success();
}

LogicalResult TosaUpgrade::moveAttributes(StringRef name) {
  if (name == "reshape" || name == "tile")
    return addShapes(StringRef(name == "tile" ? "multiples" : "new_shape"));
  if (name == "slice")
    return addShapes({"start", "size"});
  if (name == "clamp")
    return setClampBounds();
  if (name == "rescale")
    return moveRescaleAttributes();
  if (name == "transpose_conv2d" && failed(setOutputPadding()))
    return failure();
  if (name == "mul") {
    auto shift =
        dyn_cast_if_present<IntegerAttr>(state.attributes.erase("shift"));
    addScalar(builder.getI8Type(), shift ? shift.getInt() : 0);
  } else if (getTosaOperandCount(name)) {
    if (state.operands.size() < getTosaOperandCount(name))
      addZeroPoints();
    if (name != "matmul" && name != "negate")
      setAccumulator();
  }
  if ((name != "transpose" && name != "pad") || state.operands.size() < 2)
    return success();

  auto list = takeConstantOperand();
  if (failed(list))
    return failure();
  if (name == "transpose") {
    state.addAttribute("perms", builder.getDenseI32ArrayAttr(
                                    llvm::to_vector_of<int32_t>(*list)));
    return success();
  }
  state.operands.insert(state.operands.begin() + 1,
                        tosa::getTosaConstShape(builder, *list));
  int64_t zeroPoint = takeZeroPoints().first;
  if (state.operands.size() == 2)
    addScalar(getInputElement(), zeroPoint);
  else
    state.operands[2] = tosa::ReshapeOp::create(
        builder, op->getLoc(), RankedTensorType::get({1}, getInputElement(2)),
        state.operands[2], tosa::getTosaConstShape(builder, {1}));
  return success();
}

FailureOr<Operation *> TosaUpgrade::run() {
  StringRef name = state.name.stripDialect();
  auto holdsNumbers = [](Type type) {
    return isa<tosa::shapeType>(type) ||
           getElementTypeOrSelf(type).isIntOrIndexOrFloat();
  };
  if (!state.name.isRegistered() ||
      (state.operands.empty() && name != "const") || state.types.empty() ||
      !llvm::all_of(op->getOperandTypes(), holdsNumbers) ||
      !llvm::all_of(state.types, holdsNumbers))
    return emitError(op->getLoc())
           << "this old '" << state.name << "' cannot be upgraded";

  if (Attribute value = state.attributes.erase("value"))
    state.addAttribute("values", value);
  if (auto axis =
          dyn_cast_if_present<IntegerAttr>(state.attributes.get("axis")))
    state.attributes.set("axis", builder.getI32IntegerAttr(axis.getInt()));
  for (StringRef key : {"dilation", "kernel", "pad", "stride"})
    if (auto list = getIntegerList(state.attributes.get(key)))
      state.attributes.set(key, builder.getDenseI64ArrayAttr(*list));
  if (failed(moveAttributes(name)))
    return failure();
  Operation *upgraded = builder.create(state);
  op->replaceAllUsesWith(upgraded);
  op->erase();
  return upgraded;
}

/// Operands used to broadcast from a lower rank.
static bool equalizeTosaRanks(Operation *op) {
  auto getRank = [](Value value) -> int64_t {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type ? type.getRank() : -1;
  };
  if (!op->hasTrait<OpTrait::ResultsBroadcastableShape>() &&
      !isa<tosa::MulOp>(op))
    return false;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto operands = op->getOpOperands().take_front(isa<tosa::MulOp>(op) ? 2 : 3);
  bool changed = false;
  for (OpOperand &narrow : operands) {
    for (OpOperand &wide : operands) {
      Value a = narrow.get(), b = wide.get();
      if (getRank(a) >= 0 && getRank(a) < getRank(b) &&
          succeeded(tosa::EqualizeRanks(builder, a, b))) {
        narrow.set(a);
        changed = true;
      }
    }
  }
  return changed;
}

LogicalResult cg::upgradeTosaOp(Operation *op, UpgradeLog &log) {
  if (op->getName().getDialectNamespace() == outdatedDialect) {
    op->getContext()->loadDialect<tosa::TosaDialect>();
    log.upgraded.insert(op->getName().stripDialect().str());
    FailureOr<Operation *> upgraded = TosaUpgrade(op).run();
    if (failed(upgraded))
      return failure();
    op = *upgraded;
  }
  if (op->getName().getDialectNamespace() == "tosa" && equalizeTosaRanks(op))
    log.upgraded.insert("TOSA operands of unequal ranks");
  return success();
}
