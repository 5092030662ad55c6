// The ops of the migraphx and rock dialects.

#include "Foreign/Syntax/ForeignTypes.h"
#include "Foreign/Syntax/SyntaxParts.h"

using namespace mlir;
using namespace cg;

static constexpr StringRef gemmClauses[] = {"features", "storeMethod"};
/// In the order in which the operands are written.
static constexpr StringRef gemmTransposes[] = {"cTransposed", "aTransposed",
                                               "bTransposed"};

static bool isStaticShaped(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return isa<MigraphxType>(type) ||
         (isa<RankedTensorType, MemRefType>(type) && shaped.hasStaticShape());
}

static bool hasOnlyStaticShapes(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), isStaticShaped) &&
         llvm::all_of(op->getResultTypes(), isStaticShaped);
}

/// Any type, or a `!migraphx.shaped` without its name.
static ParseResult parseMigraphxType(OpAsmParser &parser, Type &type) {
  if (OptionalParseResult result = parser.parseOptionalType(type);
      result.has_value())
    return *result;
  return success(bool(type = MigraphxType::parse(parser)));
}

static void printMigraphxType(OpAsmPrinter &printer, Type type) {
  if (auto shaped = dyn_cast<MigraphxType>(type))
    shaped.print(printer);
  else
    printer << type;
}

static ParseResult parseMigraphx(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  SmallVector<Type> types;
  if (succeeded(parser.parseOptionalKeyword("zero_extend")))
    state.addAttribute(zeroExtendAttrName, parser.getBuilder().getUnitAttr());
  bool enclosed = succeeded(parser.parseOptionalLParen());
  if (parser.parseOperandList(operands) || (enclosed && parser.parseRParen()) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parser.parseCommaSeparatedList(
          enclosed ? AsmParser::Delimiter::Paren : AsmParser::Delimiter::None,
          [&] { return parseMigraphxType(parser, types.emplace_back()); }))
    return failure();
  return failure(
      (failed(parser.parseOptionalKeyword("to")) && parser.parseArrow()) ||
      parseMigraphxType(parser, state.types.emplace_back()) ||
      parser.resolveOperands(operands, types, parser.getNameLoc(),
                             state.operands));
}

static void printMigraphx(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getOperands();
  printOtherAttrs(printer, op);
  printer << " : ";
  llvm::interleaveComma(op->getOperandTypes(), printer,
                        [&](Type type) { printMigraphxType(printer, type); });
  printer << (op->getName().stripDialect() == "convert" ? " to " : " -> ");
  printMigraphxType(printer, op->getResult(0).getType());
}

const OpSyntax cg::migraphxSyntax = {
    parseMigraphx, printMigraphx, [](Operation *op) {
      return hasArity(op, -1, 1) && op->getNumOperands() > 0 &&
             hasOnlyStaticShapes(op);
    }};

static ParseResult parseMigraphxLiteral(OpAsmParser &parser,
                                        OperationState &state) {
  ElementsAttr value;
  return failure(parser.parseLParen() ||
                 parser.parseAttribute(value, "value", state.attributes) ||
                 parser.parseRParen() ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseColon() ||
                 parseMigraphxType(parser, state.types.emplace_back()));
}

static void printMigraphxLiteral(OpAsmPrinter &printer, Operation *op) {
  printer << "(" << op->getAttr("value") << ")";
  printOtherAttrs(printer, op, {"value"});
  printer << " : ";
  printMigraphxType(printer, op->getResult(0).getType());
}

const OpSyntax cg::migraphxLiteralSyntax = {
    parseMigraphxLiteral, printMigraphxLiteral, [](Operation *op) {
      return hasArity(op, 0, 1) && op->hasAttrOfType<ElementsAttr>("value") &&
             hasOnlyStaticShapes(op);
    }};

static ParseResult parseRockTransform(OpAsmParser &parser,
                                      OperationState &state) {
  Operand source;
  Attribute transform;
  Type type;
  if (parser.parseOperand(source) || parser.parseKeyword("by"))
    return failure();
  if (!parser.parseOptionalAttribute(transform).has_value())
    transform = TransformMapAttr::parse(parser);
  if (!transform)
    return failure();
  state.addAttribute("transform", transform);
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseColonType(type) ||
                 parser.parseKeywordType("to", state.types.emplace_back()) ||
                 parser.resolveOperand(source, type, state.operands));
}

static void printRockTransform(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getOperand(0) << " by ";
  op->getAttrOfType<TransformMapAttr>("transform").print(printer);
  printOtherAttrs(printer, op, {"transform"});
  printer << " : " << op->getOperand(0).getType() << " to "
          << op->getResult(0).getType();
}

static bool isWellFormedRockTransform(Operation *op) {
  auto transform = op->getAttrOfType<TransformMapAttr>("transform");
  if (!transform || !hasArity(op, 1, 1) || !hasOnlyStaticShapes(op))
    return false;
  auto source = dyn_cast<ShapedType>(op->getOperand(0).getType());
  auto view = dyn_cast<ShapedType>(op->getResult(0).getType());
  return source && view && source.getTypeID() == view.getTypeID() &&
         source.getElementType() == view.getElementType() &&
         source.getShape() == ArrayRef(transform.getValue().sourceShape) &&
         view.getShape() == ArrayRef(transform.getValue().viewShape);
}

const OpSyntax cg::rockTransformSyntax = {
    parseRockTransform, printRockTransform, isWellFormedRockTransform};

/// `C = A * B`, where `parseOne` takes the position in that order.
static ParseResult parseProduct(OpAsmParser &parser,
                                function_ref<ParseResult(int)> parseOne) {
  return failure(parseOne(0) || parser.parseEqual() || parseOne(1) ||
                 parser.parseStar() || parseOne(2));
}

/// The operands are A, B, C.
static int getGemmOperand(int written) { return (written + 2) % 3; }

static ParseResult parseRockGemm(OpAsmParser &parser, OperationState &state) {
  Operands operands(3);
  SmallVector<Type> types(3);
  auto parseOperand = [&](int written) {
    if (succeeded(parser.parseOptionalKeyword("tr")))
      state.addAttribute(gemmTransposes[written],
                         parser.getBuilder().getUnitAttr());
    return parser.parseOperand(operands[getGemmOperand(written)]);
  };
  return failure(
      parseProduct(parser, parseOperand) ||
      parseClauses(parser, state, gemmClauses) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parseProduct(
          parser,
          [&](int i) { return parser.parseType(types[getGemmOperand(i)]); }) ||
      parser.parseOptionalArrowTypeList(state.types) ||
      parser.resolveOperands(operands, types, parser.getNameLoc(),
                             state.operands));
}

static void printRockGemm(OpAsmPrinter &printer, Operation *op) {
  constexpr StringRef separators[] = {" ", " = ", " * "};
  for (int i = 0; i < 3; ++i)
    printer << separators[i] << (op->hasAttr(gemmTransposes[i]) ? "tr " : "")
            << op->getOperand(getGemmOperand(i));
  SmallVector<StringRef> printed(ArrayRef<StringRef>{gemmTransposes});
  for (StringRef name : gemmClauses) {
    if (auto words = op->getAttrOfType<StringAttr>(name)) {
      printer << " " << name << " = " << words.getValue();
      printed.push_back(name);
    }
  }
  printOtherAttrs(printer, op, printed);
  printer << " :";
  for (int i = 0; i < 3; ++i)
    printer << separators[i] << op->getOperand(getGemmOperand(i)).getType();
  printer.printOptionalArrowTypeList(op->getResultTypes());
}

const OpSyntax cg::rockGemmSyntax = {
    parseRockGemm, printRockGemm, [](Operation *op) {
      return hasArity(op, 3, -1) && hasOnlyStaticShapes(op) &&
             llvm::all_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
             op->getNumResults() ==
                 unsigned(isa<TensorType>(op->getOperand(2).getType()));
    }};
