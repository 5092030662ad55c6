#include "SyntaxParts.h"

using namespace mlir;

ParseResult cg::parseSymbol(OpAsmParser &parser, OperationState &state) {
  StringRef visibility;
  if (succeeded(parser.parseOptionalKeyword(&visibility,
                                            {"public", "private", "nested"})))
    state.addAttribute("sym_visibility",
                       parser.getBuilder().getStringAttr(visibility));
  if (succeeded(parser.parseOptionalKeyword("lazy")))
    state.addAttribute("lazy", parser.getBuilder().getUnitAttr());
  StringAttr name;
  return parser.parseSymbolName(name, "sym_name", state.attributes);
}

void cg::printSymbol(OpAsmPrinter &printer, Operation *op) {
  if (auto visibility = op->getAttrOfType<StringAttr>("sym_visibility"))
    printer << " " << visibility.getValue();
  printer << (op->hasAttr("lazy") ? " lazy " : " ");
  printer.printSymbolName(op->getAttrOfType<StringAttr>("sym_name"));
}

bool cg::hasSymbolName(Operation *op) {
  return op->hasAttrOfType<StringAttr>("sym_name");
}

ParseResult cg::parseNamedValue(OpAsmParser &parser, OperationState &state,
                                StringRef name) {
  Attribute value;
  int64_t integer = 0;
  std::string word;
  if (OptionalParseResult result = parser.parseOptionalInteger(integer);
      result.has_value()) {
    if (failed(*result))
      return failure();
    value = parser.getBuilder().getIndexAttr(integer);
  } else if (succeeded(parser.parseOptionalKeywordOrString(&word))) {
    for (StringRef flag; succeeded(parser.parseOptionalVerticalBar());
         word += "|" + flag.str())
      if (parser.parseKeyword(&flag))
        return failure();
    value = parser.getBuilder().getStringAttr(word);
  } else if (parser.parseAttribute(value)) {
    return failure();
  }
  state.addAttribute(name, value);
  return success();
}

ParseResult cg::parseClauses(OpAsmParser &parser, OperationState &state,
                             Names names) {
  for (StringRef name; succeeded(parser.parseOptionalKeyword(&name, names));) {
    bool assigned = succeeded(parser.parseOptionalEqual());
    if ((!assigned && parser.parseLParen()) ||
        parseNamedValue(parser, state, name) ||
        (!assigned && parser.parseRParen()))
      return failure();
  }
  return success();
}

void cg::printClauses(OpAsmPrinter &printer, Operation *op, Names names,
                      bool assign) {
  for (StringRef name : names) {
    Attribute value = op->getAttr(name);
    if (!value)
      continue;
    printer << " " << name << (assign ? " = " : "(");
    if (auto word = dyn_cast<StringAttr>(value))
      printer.printKeywordOrString(word);
    else if (auto integer = dyn_cast<IntegerAttr>(value))
      printer << integer.getValue();
    else
      printer << value;
    printer << (assign ? "" : ")");
  }
}

void cg::printOtherAttrs(OpAsmPrinter &printer, Operation *op, Names printed,
                         bool withKeyword) {
  SmallVector<StringRef> elided = {"sym_name", "sym_visibility", "lazy",
                                   "operandSegmentSizes"};
  llvm::append_range(elided, printed);
  if (withKeyword)
    printer.printOptionalAttrDictWithKeyword(op->getAttrs(), elided);
  else
    printer.printOptionalAttrDict(op->getAttrs(), elided);
}

ParseResult cg::parseSizedType(OpAsmParser &parser, Type &type,
                               Operands &sizes) {
  return failure(
      parser.parseType(type) ||
      parser.parseOperandList(sizes, AsmParser::Delimiter::OptionalBraces));
}

void cg::printSizedType(OpAsmPrinter &printer, Type type, ValueRange sizes) {
  printer << type;
  if (!sizes.empty())
    printer << "{" << sizes << "}";
}

ParseResult cg::resolveIndices(OpAsmParser &parser, ArrayRef<Operand> operands,
                               OperationState &state) {
  return parser.resolveOperands(operands, parser.getBuilder().getIndexType(),
                                state.operands);
}

bool cg::areIndices(TypeRange types) {
  return llvm::all_of(types, llvm::IsaPred<IndexType>);
}

bool cg::hasArity(Operation *op, int operands, int results) {
  return (operands < 0 || int(op->getNumOperands()) == operands) &&
         (results < 0 || int(op->getNumResults()) == results) &&
         op->getNumRegions() == 0;
}
