// TOSA before its version 1.0. Many attributes have become operands since, so
// an old op is parsed under another name, and then built anew.

#include "Dialects/ForeignDialects.h"
#include "Dialects/ForeignOps.h"
#include "TextEditor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"

using namespace mlir;
using namespace cg;

/// How many operands these ops have today; the old ones have fewer.
static size_t getTosaOperandCount(StringRef name) {
  static const llvm::StringMap<size_t> counts = {
      {"avg_pool2d", 3}, {"conv2d", 5}, {"conv3d", 5}, {"depthwise_conv2d", 5},
      {"matmul", 4},     {"mul", 3},    {"negate", 3}, {"reshape", 2},
      {"rescale", 5},    {"slice", 3},  {"tile", 2},   {"transpose_conv2d", 5}};
  return counts.lookup(name);
}

/// Whether the op with these operands and attributes is in an old form.
static bool isOutdatedTosa(StringRef name, size_t operands,
                           const Tokens &tokens, size_t begin, size_t colon) {
  if (operands < getTosaOperandCount(name) ||
      (name == "transpose" && operands == 2))
    return true;
  if (name == "pad")
    return !tokens.getText(colon + 1, tokens.skip(colon + 1))
                .contains("!tosa.shape") ||
           operands == 2;
  for (size_t i = begin; i < colon; ++i) {
    if (tokens[i + 1] != "=")
      continue;
    if ((name == "const" && tokens[i] == "value") || tokens[i] == "min_fp" ||
        tokens[i] == "double_round" || tokens[i] == "out_shape" ||
        (tokens[i] == "axis" && tokens[i + 4] != "i32") ||
        (tokens[i] == "kernel" && tokens[i + 2] == "["))
      return true;
  }
  return false;
}

/// The attribute of a clause such as `axis(1)` or `nan_mode<IGNORE>`.
static std::string spellTosaClause(const TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  StringRef key = tokens[index];
  size_t close = tokens.skip(index + 1) - 1;
  std::string value = editor.expand(index + 2, close);
  if (tokens[index + 1] == "<")
    value =
        ("#tosa." + (key == "mode" ? "resize_mode" : key) + "<" + value + ">")
            .str();
  else if (tokens[index + 2] == "[")
    value = std::string(key == "perms" ? "array<i32: " : "array<i64: ") +
            editor.expand(index + 3, close - 1) + ">";
  else if (key == "axis")
    value += " : i32";
  return key.str() + " = " + value;
}

/// After MLIR 22 attributes are clauses. The generic form takes them as they
/// were.
static bool upgradeTosaClauses(TextEditor &editor, size_t index, size_t colon) {
  const Tokens &tokens = editor.tokens;
  size_t begin = index + 1;
  while (tokens[begin].starts_with("%") || tokens[begin].starts_with("#") ||
         tokens[begin] == ",")
    ++begin;
  SmallVector<std::string> entries;
  size_t end = begin;
  for (; end < colon && llvm::isAlpha(tokens[end].front()) &&
         (tokens[end + 1] == "(" || tokens[end + 1] == "<");
       end = tokens.skip(end + 1))
    entries.push_back(spellTosaClause(editor, end));
  if (entries.empty())
    return false;
  bool hasMore = tokens[end] == "{";
  editor.replace(index, "\"" + tokens[index] + "\"(");
  editor.replace(begin, end + hasMore,
                 ") {" + llvm::join(entries, ", ") + (hasMore ? ", " : "}"));
  editor.log.upgraded.insert("TOSA attributes as clauses");
  return true;
}

void cg::markOutdatedTosa(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  bool isGeneric = tokens[index].starts_with("\"");
  StringRef name = tokens[index].trim('"');
  if (!name.consume_front("tosa.") || !editor.followsResults(index))
    return;
  size_t colon = tokens.find(index, ":"), end = index + 1, operands = 0;
  if (!isGeneric && upgradeTosaClauses(editor, index, colon))
    return;
  if (name == "cond_if" && !isGeneric && tokens[index + 2] == "->") {
    editor.insertAfter(index + 1, " : tensor<i1>");
    editor.log.upgraded.insert("tosa.cond_if");
    return;
  }
  for (; end < colon && tokens[end] != "{" && tokens[end] != "<"; ++end)
    operands += tokens[end].starts_with("%");
  if (!isOutdatedTosa(name, operands, tokens, end, colon))
    return;
  editor.replace(index, "\"" + outdatedDialect + ".tosa." + name +
                            (isGeneric ? "\"" : "\"("));
  if (!isGeneric)
    editor.insertAfter(end - 1, ")");
}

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
  void addZeroPoints(Attribute quantization);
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

void TosaUpgrade::addZeroPoints(Attribute quantization) {
  std::pair<int64_t, int64_t> points;
  if (auto conv =
          dyn_cast_if_present<tosa::ConvOpQuantizationAttr>(quantization))
    points = {conv.getInputZp(), conv.getWeightZp()};
  if (auto matmul =
          dyn_cast_if_present<tosa::MatMulOpQuantizationAttr>(quantization))
    points = {matmul.getAZp(), matmul.getBZp()};
  if (auto unary =
          dyn_cast_if_present<tosa::UnaryOpQuantizationAttr>(quantization))
    points = {unary.getInputZp(), unary.getOutputZp()};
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
  Attribute quantization = state.attributes.erase("quantization_info");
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
      addZeroPoints(quantization);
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
  auto padding = dyn_cast_if_present<tosa::PadOpQuantizationAttr>(quantization);
  if (state.operands.size() == 2)
    addScalar(getInputElement(), padding ? padding.getInputZp() : 0);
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
