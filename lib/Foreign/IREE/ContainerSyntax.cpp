// Executables, their variants and their exports.

#include "Foreign/Syntax/SyntaxParts.h"

using namespace mlir;
using namespace cg;

static constexpr StringRef variantClauses[] = {"target", "objects", "sources"};
static constexpr StringRef exportClauses[] = {"as", "ordinal", "layout"};
static constexpr StringRef configClauses[] = {"workgroup_size", "subgroup_size",
                                              "workgroup_local_memory"};
static constexpr StringRef interfaceClauses[] = {"set", "binding", "type",
                                                 "access"};

static bool hasOnlyRegions(Operation *op, unsigned maxRegions) {
  return op->getNumOperands() == 0 && op->getNumResults() == 0 &&
         op->getNumRegions() >= 1 && op->getNumRegions() <= maxRegions &&
         llvm::all_of(op->getRegions(), [](Region &region) {
           return region.empty() || region.hasOneBlock();
         });
}

static ParseResult parseContainer(OpAsmParser &parser, OperationState &state) {
  if (parseSymbol(parser, state))
    return failure();
  (void)parser.parseOptionalComma();
  Region *body = state.addRegion();
  if (parseClauses(parser, state, variantClauses) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*body))
    return failure();
  if (body->empty())
    body->emplaceBlock();
  return success();
}

static void printContainer(OpAsmPrinter &printer, Operation *op) {
  printSymbol(printer, op);
  printClauses(printer, op, variantClauses);
  printOtherAttrs(printer, op, variantClauses, /*withKeyword=*/true);
  printer << " ";
  printer.printRegion(op->getRegion(0));
}

const OpSyntax cg::containerSyntax = {
    parseContainer, printContainer, [](Operation *op) {
      return hasSymbolName(op) && hasOnlyRegions(op, 1) &&
             !op->getRegion(0).empty();
    }};

/// `(%a: T) -> (R) { ... }`.
static ParseResult parseTypedRegion(OpAsmParser &parser, Region &region) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> results;
  return failure(parser.parseArgumentList(arguments,
                                          AsmParser::Delimiter::Paren,
                                          /*allowType=*/true) ||
                 parser.parseArrowTypeList(results) ||
                 parser.parseRegion(region, arguments));
}

static void printTypedRegion(OpAsmPrinter &printer, StringRef keyword,
                             Region &region) {
  if (region.empty())
    return;
  printer << " " << keyword << "(";
  llvm::interleaveComma(
      region.getArguments(), printer,
      [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ")";
  printer.printArrowTypeList(region.front().back().getOperandTypes());
  printer << " ";
  printer.printRegion(region, /*printEntryBlockArgs=*/false);
}

static ParseResult parseExport(OpAsmParser &parser, OperationState &state) {
  Region *count = state.addRegion(), *condition = state.addRegion();
  StringRef keyword;
  if (parseSymbol(parser, state) ||
      parseClauses(parser, state, exportClauses) ||
      (succeeded(parser.parseOptionalKeyword("condition")) &&
       parseTypedRegion(parser, *condition)) ||
      parseClauses(parser, state, StringRef("fallback")) ||
      (succeeded(
           parser.parseOptionalKeyword(&keyword, {"count", "workgroups"})) &&
       parseTypedRegion(parser, *count)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  if (!keyword.empty())
    return success();
  OptionalParseResult trailing = parser.parseOptionalRegion(*count);
  return failure(trailing.has_value() && failed(*trailing));
}

static void printExport(OpAsmPrinter &printer, Operation *op) {
  printSymbol(printer, op);
  printClauses(printer, op, exportClauses);
  if (op->getNumRegions() > 1)
    printTypedRegion(printer, "condition", op->getRegion(1));
  printClauses(printer, op, StringRef("fallback"));
  bool isHal = op->getName().getDialectNamespace() == "hal";
  printTypedRegion(printer, isHal ? "count" : "workgroups", op->getRegion(0));
  printOtherAttrs(printer, op, {"as", "ordinal", "layout", "fallback"},
                  /*withKeyword=*/true);
}

const OpSyntax cg::exportSyntax = {parseExport, printExport, [](Operation *op) {
                                     return hasSymbolName(op) &&
                                            hasOnlyRegions(op, 2);
                                   }};

static ParseResult parseDispatchConfig(OpAsmParser &parser,
                                       OperationState &state) {
  FlatSymbolRefAttr function;
  return failure(
      parser.parseAttribute(function, "function_ref", state.attributes) ||
      parseClauses(parser, state, configClauses) ||
      parser.parseRegion(*state.addRegion()) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes));
}

static void printDispatchConfig(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getAttr("function_ref");
  printClauses(printer, op, configClauses, /*assign=*/true);
  printer << " ";
  printer.printRegion(op->getRegion(0));
  SmallVector<StringRef> printed(ArrayRef<StringRef>{configClauses});
  printed.push_back("function_ref");
  printOtherAttrs(printer, op, printed, /*withKeyword=*/true);
}

const OpSyntax cg::dispatchConfigSyntax = {
    parseDispatchConfig, printDispatchConfig, [](Operation *op) {
      return op->hasAttrOfType<FlatSymbolRefAttr>("function_ref") &&
             hasOnlyRegions(op, 1);
    }};

static ParseResult parseInterfaceBinding(OpAsmParser &parser,
                                         OperationState &state) {
  if (parseSymbol(parser, state))
    return failure();
  while (succeeded(parser.parseOptionalComma()))
    if (parseClauses(parser, state, interfaceClauses))
      return failure();
  return success();
}

static void printInterfaceBinding(OpAsmPrinter &printer, Operation *op) {
  printSymbol(printer, op);
  for (StringRef name : interfaceClauses) {
    printer << (op->hasAttr(name) ? "," : "");
    printClauses(printer, op, name, /*assign=*/true);
  }
}

const OpSyntax cg::interfaceBindingSyntax = {
    parseInterfaceBinding, printInterfaceBinding,
    [](Operation *op) { return hasSymbolName(op) && hasArity(op, 0, 0); }};

static ParseResult parseTerminator(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  SmallVector<Type> types;
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseOperandList(operands) ||
                 (!operands.empty() && parser.parseColonTypeList(types)) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands));
}

static void printTerminator(OpAsmPrinter &printer, Operation *op) {
  printOtherAttrs(printer, op);
  if (op->getNumOperands())
    printer << " " << op->getOperands() << " : " << op->getOperandTypes();
}

const OpSyntax cg::terminatorSyntax = {
    parseTerminator, printTerminator,
    [](Operation *op) { return hasArity(op, -1, 0); }};

static ParseResult parseCountPlaceholder(OpAsmParser &parser,
                                         OperationState &state) {
  Operands operands;
  state.addTypes(SmallVector<Type>(3, parser.getBuilder().getIndexType()));
  bool enclosed = succeeded(parser.parseOptionalLParen());
  return failure(parser.parseOperandList(operands) ||
                 (enclosed && parser.parseRParen()) ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 resolveIndices(parser, operands, state));
}

static void printCountPlaceholder(OpAsmPrinter &printer, Operation *op) {
  printer << "(" << op->getOperands() << ")";
  printOtherAttrs(printer, op);
}

const OpSyntax cg::countPlaceholderSyntax = {
    parseCountPlaceholder, printCountPlaceholder,
    [](Operation *op) { return hasArity(op, -1, 3); }};
