// The buffers of a dispatch: subspans, loads and stores.

#include "Foreign/Syntax/ForeignTypes.h"
#include "Foreign/Syntax/SyntaxParts.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace cg;

static constexpr StringLiteral segmentsName = "operandSegmentSizes";
static constexpr StringRef subspanClauses[] = {"layout", "set", "binding",
                                               "type", "alignment"};
static constexpr StringRef sliceLists[] = {"static_offsets", "static_sizes",
                                           "static_strides"};

/// The operands of `op` in their groups; none unless there are `count` groups.
static SmallVector<OperandRange> getOperandGroups(Operation *op,
                                                  int64_t count) {
  auto sizes = op->getAttrOfType<DenseI32ArrayAttr>(segmentsName);
  if (!sizes || sizes.size() != count)
    return {};
  SmallVector<OperandRange> groups;
  OperandRange rest = op->getOperands();
  for (uint32_t size : sizes.asArrayRef()) {
    if (size > rest.size())
      return {};
    groups.push_back(rest.take_front(size));
    rest = rest.drop_front(size);
  }
  return rest.empty() ? groups : SmallVector<OperandRange>();
}

static bool isViewType(Type type) {
  return isa<MemRefType>(type) || getDispatchTensor(type);
}

SubspanOperands::SubspanOperands(Operation *op) {
  if (getOpKind(op) == OpKind::StreamSubspan) {
    offset = op->getOperand(1);
    sizes = op->getOperands().drop_front(2);
    return;
  }
  SmallVector<OperandRange> groups = getOperandGroups(op, 2);
  offset = groups[0].empty() ? Value() : groups[0].front();
  sizes = groups[1];
}

static ParseResult parseSubspan(OpAsmParser &parser, OperationState &state) {
  Operands offset, sizes;
  SymbolRefAttr symbol;
  if (OptionalParseResult named = parser.parseOptionalAttribute(symbol);
      named.has_value()) {
    if (failed(*named) ||
        parser.parseOperandList(offset, AsmParser::Delimiter::Square))
      return failure();
    state.addAttribute("symbol", symbol);
    // A second operand is the length, which the type implies.
    offset.truncate(std::min<size_t>(offset.size(), 1));
  }
  for (SMLoc last; last != parser.getCurrentLocation();) {
    last = parser.getCurrentLocation();
    if (parseClauses(parser, state, subspanClauses) ||
        parseClauses(parser, state, StringRef("flags")) ||
        (succeeded(parser.parseOptionalKeyword("offset")) &&
         parser.parseOperandList(offset, 1, AsmParser::Delimiter::Paren)))
      return failure();
  }
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parseSizedType(parser, state.types.emplace_back(), sizes))
    return failure();
  state.addAttribute(segmentsName,
                     parser.getBuilder().getDenseI32ArrayAttr(
                         {int32_t(offset.size()), int32_t(sizes.size())}));
  return failure(resolveIndices(parser, offset, state) ||
                 resolveIndices(parser, sizes, state));
}

static void printSubspan(OpAsmPrinter &printer, Operation *op) {
  SubspanOperands operands(op);
  if (Attribute symbol = op->getAttr("symbol"))
    printer << " " << symbol << "[]";
  printClauses(printer, op, subspanClauses);
  if (operands.offset)
    printer << " offset(" << operands.offset << ")";
  printClauses(printer, op, StringRef("flags"));
  SmallVector<StringRef> printed = {"symbol", "flags"};
  llvm::append_range(printed, subspanClauses);
  printOtherAttrs(printer, op, printed);
  printer << " : ";
  printSizedType(printer, op->getResult(0).getType(), operands.sizes);
}

const OpSyntax cg::subspanSyntax = {
    parseSubspan, printSubspan, [](Operation *op) {
      SmallVector<OperandRange> groups = getOperandGroups(op, 2);
      return hasArity(op, -1, 1) && !groups.empty() && groups[0].size() <= 1 &&
             areIndices(op->getOperandTypes()) &&
             isViewType(op->getResult(0).getType()) &&
             (getIntegerAttr(op, "binding") ||
              op->hasAttrOfType<SymbolRefAttr>("symbol"));
    }};

static ParseResult parseStreamSubspan(OpAsmParser &parser,
                                      OperationState &state) {
  Operand binding;
  Operands offset, sizes;
  Type type;
  return failure(
      parser.parseOperand(binding) ||
      parser.parseOperandList(offset, 1, AsmParser::Delimiter::Square) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) || parser.parseArrow() ||
      parseSizedType(parser, state.types.emplace_back(), sizes) ||
      parser.resolveOperand(binding, type, state.operands) ||
      resolveIndices(parser, offset, state) ||
      resolveIndices(parser, sizes, state));
}

static void printStreamSubspan(OpAsmPrinter &printer, Operation *op) {
  SubspanOperands operands(op);
  printer << " " << op->getOperand(0) << "[" << operands.offset << "]";
  printOtherAttrs(printer, op);
  printer << " : " << op->getOperand(0).getType() << " -> ";
  printSizedType(printer, op->getResult(0).getType(), operands.sizes);
}

const OpSyntax cg::streamSubspanSyntax = {
    parseStreamSubspan, printStreamSubspan, [](Operation *op) {
      return hasArity(op, -1, 1) && op->getNumOperands() >= 2 &&
             isStreamBinding(op->getOperand(0).getType()) &&
             areIndices(TypeRange(op->getOperands()).drop_front()) &&
             isViewType(op->getResult(0).getType());
    }};

static ParseResult parseTieShape(OpAsmParser &parser, OperationState &state) {
  Operand operand;
  Operands sizes;
  return failure(
      parser.parseOperand(operand) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parseSizedType(parser, state.types.emplace_back(), sizes) ||
      parser.resolveOperand(operand, state.types.front(), state.operands) ||
      resolveIndices(parser, sizes, state));
}

static void printTieShape(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getOperand(0);
  printOtherAttrs(printer, op);
  printer << " : ";
  printSizedType(printer, op->getResult(0).getType(),
                 op->getOperands().drop_front());
}

const OpSyntax cg::tieShapeSyntax = {
    parseTieShape, printTieShape, [](Operation *op) {
      return hasArity(op, -1, 1) && op->getNumOperands() >= 1 &&
             op->getOperand(0).getType() == op->getResult(0).getType() &&
             areIndices(TypeRange(op->getOperands()).drop_front());
    }};

TensorAccess::TensorAccess(Operation *op) {
  bool isStore = op->getNumResults() == 0;
  SmallVector<OperandRange> groups = getOperandGroups(op, 5 + isStore);
  tensor = isStore ? op->getOperand(0) : op->getResult(0);
  binding = op->getOperand(isStore);
  bindingSizes = groups[isStore + 1];
  for (auto [list, name, values] :
       llvm::zip(std::array{&offsets, &sizes, &strides}, sliceLists,
                 ArrayRef(groups).take_back(3)))
    *list = getMixedValues(op->getAttrOfType<DenseI64ArrayAttr>(name), values,
                           op->getContext());
}

static ParseResult parseTensorAccess(OpAsmParser &parser,
                                     OperationState &state) {
  bool isStore = state.name.getStringRef().ends_with("store");
  Operands leading(1 + isStore);
  std::array<Operands, 4> groups;
  if (parser.parseOperand(leading.front()) ||
      (isStore && (parser.parseComma() || parser.parseOperand(leading.back()))))
    return failure();
  for (auto [name, operands] :
       llvm::zip(sliceLists, llvm::drop_begin(groups))) {
    DenseI64ArrayAttr list = parser.getBuilder().getDenseI64ArrayAttr({});
    if (succeeded(parser.parseOptionalComma()) &&
        (parser.parseKeyword(name.split('_').second) || parser.parseEqual() ||
         parseDynamicIndexList(parser, operands, list)))
      return failure();
    state.addAttribute(name, list);
  }
  SmallVector<Type> types(leading.size());
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      (isStore && (parser.parseType(types.front()) || parser.parseArrow())) ||
      parseSizedType(parser, types.back(), groups.front()) ||
      (!isStore &&
       (parser.parseArrow() || parser.parseType(state.types.emplace_back()))) ||
      parser.resolveOperands(leading, types, parser.getNameLoc(),
                             state.operands))
    return failure();
  SmallVector<int32_t> segments(leading.size(), 1);
  for (const Operands &group : groups) {
    segments.push_back(group.size());
    if (resolveIndices(parser, group, state))
      return failure();
  }
  state.addAttribute(segmentsName,
                     parser.getBuilder().getDenseI32ArrayAttr(segments));
  return success();
}

static void printTensorAccess(OpAsmPrinter &printer, Operation *op) {
  bool isStore = op->getNumResults() == 0;
  TensorAccess access(op);
  printer << " " << op->getOperands().take_front(1 + isStore);
  SmallVector<OperandRange> groups = getOperandGroups(op, 5 + isStore);
  for (auto [name, values] :
       llvm::zip(sliceLists, ArrayRef(groups).take_back(3))) {
    printer << ", " << name.split('_').second << " = ";
    printDynamicIndexList(printer, op, values,
                          op->getAttrOfType<DenseI64ArrayAttr>(name));
  }
  printOtherAttrs(printer, op, sliceLists);
  printer << " : ";
  if (isStore)
    printer << access.tensor.getType() << " -> ";
  printSizedType(printer, access.binding.getType(), access.bindingSizes);
  if (!isStore)
    printer << " -> " << access.tensor.getType();
}

static bool isWellFormedTensorAccess(Operation *op) {
  bool isStore = getOpKind(op) == OpKind::TensorStore;
  SmallVector<OperandRange> groups = getOperandGroups(op, 5 + isStore);
  if (!hasArity(op, -1, !isStore) || groups.empty() || groups[0].size() != 1 ||
      groups[isStore].size() != 1)
    return false;
  for (auto [name, values] :
       llvm::zip(sliceLists, ArrayRef(groups).take_back(3))) {
    auto list = op->getAttrOfType<DenseI64ArrayAttr>(name);
    if (!list || size_t(llvm::count_if(list.asArrayRef(),
                                       ShapedType::isDynamic)) != values.size())
      return false;
  }
  TensorAccess access(op);
  return isa<RankedTensorType>(access.tensor.getType()) &&
         getDispatchTensor(access.binding.getType()) &&
         areIndices(TypeRange(op->getOperands()).drop_front(1 + isStore));
}

const OpSyntax cg::tensorAccessSyntax = {parseTensorAccess, printTensorAccess,
                                         isWellFormedTensorAccess};

static ParseResult parseBufferAccess(OpAsmParser &parser,
                                     OperationState &state) {
  Operands operands;
  SmallVector<Type> types(2);
  if (parser.parseOperandList(operands) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(types[0]) ||
      (operands.size() == 1 ? parser.parseArrow()
                            : parser.parseKeyword("into")) ||
      parser.parseType(types[1]))
    return failure();
  if (operands.size() == 1)
    state.addTypes(types.pop_back_val());
  return parser.resolveOperands(operands, types, parser.getNameLoc(),
                                state.operands);
}

static void printBufferAccess(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getOperands();
  printOtherAttrs(printer, op);
  printer << " : " << op->getOperand(0).getType();
  if (op->getNumResults())
    printer << " -> " << op->getResult(0).getType();
  else
    printer << " into " << op->getOperand(1).getType();
}

const OpSyntax cg::bufferAccessSyntax = {
    parseBufferAccess, printBufferAccess, [](Operation *op) {
      bool isStore = getOpKind(op) == OpKind::BufferStore;
      if (!hasArity(op, 1 + isStore, !isStore))
        return false;
      Value tensor = isStore ? op->getOperand(0) : op->getResult(0);
      return isa<RankedTensorType>(tensor.getType()) &&
             isa<MemRefType>(op->getOperand(isStore).getType());
    }};
