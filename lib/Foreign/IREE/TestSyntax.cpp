// IREE's functions, and the ops of its self-checking tests.

#include "Foreign/Syntax/SyntaxParts.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;
using namespace cg;

/// `T`, or `%a` or `%a as T` for a result that reuses the storage of `%a`. Only
/// the type matters to what is computed.
static ParseResult parseTiedResult(OpAsmParser &parser,
                                   ArrayRef<Operand> operands,
                                   ArrayRef<Type> operandTypes, Type &type) {
  Operand tied;
  OptionalParseResult isTied = parser.parseOptionalOperand(tied);
  if (isTied.has_value() && failed(*isTied))
    return failure();
  if (!isTied.has_value() || succeeded(parser.parseOptionalKeyword("as")))
    return parser.parseType(type);
  for (auto [operand, operandType] : llvm::zip(operands, operandTypes))
    if (operand.name == tied.name && operand.number == tied.number)
      type = operandType;
  if (!type)
    return parser.emitError(tied.location,
                            "a result can be tied only to an operand");
  return success();
}

/// `-> R` or `-> (R, ...)`, if there is an arrow.
static ParseResult
parseResultList(OpAsmParser &parser,
                function_ref<ParseResult(bool enclosed)> parseOne) {
  if (failed(parser.parseOptionalArrow()))
    return success();
  if (failed(parser.parseOptionalLParen()))
    return parseOne(false);
  return failure(
      failed(parser.parseOptionalRParen()) &&
      (parser.parseCommaSeparatedList([&] { return parseOne(true); }) ||
       parser.parseRParen()));
}

static ParseResult parseUtilFunc(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  if (parseSymbol(parser, state) ||
      parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren,
                               /*allowType=*/true, /*allowAttrs=*/true))
    return failure();
  Operands names;
  SmallVector<Type> inputs, results;
  for (const OpAsmParser::Argument &argument : arguments) {
    names.push_back(argument.ssaName);
    inputs.push_back(argument.type);
  }
  SmallVector<DictionaryAttr> resultAttrs;
  auto parseOne = [&](bool enclosed) {
    NamedAttrList attrs;
    bool fails =
        parseTiedResult(parser, names, inputs, results.emplace_back()) ||
        (enclosed && parser.parseOptionalAttrDict(attrs));
    resultAttrs.push_back(attrs.getDictionary(parser.getContext()));
    return ParseResult(failure(fails));
  };
  if (parseResultList(parser, parseOne) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  Builder &builder = parser.getBuilder();
  state.addAttribute("function_type",
                     TypeAttr::get(builder.getFunctionType(inputs, results)));
  call_interface_impl::addArgAndResultAttrs(
      builder, state, arguments, resultAttrs,
      builder.getStringAttr("arg_attrs"), builder.getStringAttr("res_attrs"));
  OptionalParseResult body =
      parser.parseOptionalRegion(*state.addRegion(), arguments);
  return failure(body.has_value() && failed(*body));
}

static FunctionType getUtilFuncType(Operation *op) {
  auto attr = op->getAttrOfType<TypeAttr>("function_type");
  return attr ? dyn_cast<FunctionType>(attr.getValue()) : FunctionType();
}

/// Attributes of arguments and results go with the function's own.
static void printUtilFunc(OpAsmPrinter &printer, Operation *op) {
  Region &body = op->getRegion(0);
  printSymbol(printer, op);
  printer << "(";
  for (auto [index, type] : llvm::enumerate(getUtilFuncType(op).getInputs())) {
    printer << (index ? ", " : "");
    if (body.empty())
      printer << "%arg" << index << ": " << type;
    else
      printer.printRegionArgument(body.getArgument(index));
  }
  printer << ")";
  printer.printOptionalArrowTypeList(getUtilFuncType(op).getResults());
  printOtherAttrs(printer, op, {"function_type"}, /*withKeyword=*/true);
  if (body.empty())
    return;
  printer << " ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

const OpSyntax cg::funcSyntax = {
    parseUtilFunc, printUtilFunc, [](Operation *op) {
      FunctionType type = getUtilFuncType(op);
      return type && hasSymbolName(op) && op->getNumRegions() == 1 &&
             op->getNumOperands() == 0 && op->getNumResults() == 0 &&
             (op->getRegion(0).empty() ||
              llvm::equal(op->getRegion(0).getArgumentTypes(),
                          type.getInputs()));
    }};

static ParseResult parseUtilCall(OpAsmParser &parser, OperationState &state) {
  FlatSymbolRefAttr callee;
  Operands operands;
  SmallVector<Type> inputs;
  auto parseOne = [&](bool) {
    return parseTiedResult(parser, operands, inputs,
                           state.types.emplace_back());
  };
  return failure(
      parser.parseAttribute(callee, "callee", state.attributes) ||
      parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parser.parseCommaSeparatedList(
          AsmParser::Delimiter::Paren,
          [&] { return parser.parseType(inputs.emplace_back()); }) ||
      parseResultList(parser, parseOne) ||
      parser.resolveOperands(operands, inputs, parser.getNameLoc(),
                             state.operands));
}

static void printUtilCall(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getAttr("callee") << "(" << op->getOperands() << ")";
  printOtherAttrs(printer, op, {"callee"});
  printer << " : ";
  printer.printFunctionalType(op);
}

const OpSyntax cg::callSyntax = {
    parseUtilCall, printUtilCall, [](Operation *op) {
      return hasArity(op, -1, -1) &&
             op->hasAttrOfType<FlatSymbolRefAttr>("callee");
    }};

static ParseResult parseOpaqueConstant(OpAsmParser &parser,
                                       OperationState &state) {
  TypedAttr value;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseAttribute(value, "value", state.attributes))
    return failure();
  state.addTypes(value.getType());
  return failure(succeeded(parser.parseOptionalArrow()) &&
                 parser.parseType(state.types.front()));
}

static void printOpaqueConstant(OpAsmPrinter &printer, Operation *op) {
  auto value = op->getAttrOfType<TypedAttr>("value");
  printOtherAttrs(printer, op, {"value"});
  printer << " " << value;
  if (value.getType() != op->getResult(0).getType())
    printer << " -> " << op->getResult(0).getType();
}

const OpSyntax cg::opaqueConstantSyntax = {
    parseOpaqueConstant, printOpaqueConstant, [](Operation *op) {
      return hasArity(op, 0, 1) && op->hasAttrOfType<TypedAttr>("value");
    }};

static ParseResult parseBarrier(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  bool enclosed = succeeded(parser.parseOptionalLParen());
  return failure(
      parser.parseOperandList(operands) || (enclosed && parser.parseRParen()) ||
      (succeeded(parser.parseOptionalLParen()) &&
       (parseNamedValue(parser, state, "hint") || parser.parseRParen())) ||
      (!operands.empty() && parser.parseColonTypeList(state.types)) ||
      parser.resolveOperands(operands, state.types, parser.getNameLoc(),
                             state.operands));
}

const OpSyntax cg::barrierSyntax = {parseBarrier,
                                    [](OpAsmPrinter &printer, Operation *op) {
                                      terminatorSyntax.print(printer, op);
                                    },
                                    [](Operation *op) {
                                      return hasArity(op, -1, -1) &&
                                             llvm::equal(op->getOperandTypes(),
                                                         op->getResultTypes());
                                    }};

static ParseResult parseCheckArgument(OpAsmParser &parser,
                                      OperationState &state,
                                      Operands &operands) {
  // For a while the tolerance had no keyword.
  StringRef bound;
  if (succeeded(
          parser.parseOptionalKeyword(&bound, {"atol", "rtol", "tolerance"})) ||
      operands.size() == 2 || state.attributes.get("value")) {
    double value = 0;
    if (parser.parseFloat(value))
      return failure();
    state.addAttribute(bound == "rtol" ? "rtol" : "atol",
                       parser.getBuilder().getF64FloatAttr(value));
    return success();
  }
  if (operands.empty() || !state.name.getStringRef().ends_with("_const"))
    return parser.parseOperand(operands.emplace_back());
  TypedAttr expected;
  return parser.parseAttribute(expected, "value", state.attributes);
}

static ParseResult parseCheck(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  Type type;
  return failure(
      parser.parseCommaSeparatedList(
          AsmParser::Delimiter::Paren,
          [&] { return parseCheckArgument(parser, state, operands); }) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(operands, type, state.operands));
}

static void printCheck(OpAsmPrinter &printer, Operation *op) {
  printer << "(" << op->getOperands();
  if (Attribute expected = op->getAttr("value"))
    printer << ", " << expected;
  for (StringRef name : {"atol", "rtol"}) {
    if (auto bound = op->getAttrOfType<FloatAttr>(name)) {
      printer << ", " << name << " ";
      printer.printFloat(APFloat(bound.getValueAsDouble()));
    }
  }
  printer << ")";
  printOtherAttrs(printer, op, {"value", "atol", "rtol"});
  printer << " : " << op->getOperand(0).getType();
}

const OpSyntax cg::checkSyntax = {
    parseCheck, printCheck, [](Operation *op) {
      StringRef name = op->getName().getStringRef();
      if (name.ends_with("_const"))
        return hasArity(op, 1, 0) && op->hasAttrOfType<TypedAttr>("value");
      if (name.ends_with("_eq"))
        return hasArity(op, 2, 0);
      return hasArity(op, 1, 0) &&
             getElementTypeOrSelf(op->getOperand(0)).isSignlessIntOrIndex();
    }};
