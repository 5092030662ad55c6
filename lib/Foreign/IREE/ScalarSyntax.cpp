// The scalars of a dispatch: push constants, ids, and facts about them.

#include "Foreign/Syntax/SyntaxParts.h"

using namespace mlir;
using namespace cg;

static constexpr StringRef constantClauses[] = {"layout", "ordinal", "offset",
                                                "alignment", "values"};
static constexpr StringRef assumptionKeys[] = {"umin", "umax", "udiv"};

/// `attr-dict : T`, with T the type of the only result.
static ParseResult parseResultTail(OpAsmParser &parser, OperationState &state) {
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseColonType(state.types.emplace_back()));
}

static void printResultTail(OpAsmPrinter &printer, Operation *op,
                            Names printed) {
  printOtherAttrs(printer, op, printed);
  printer << " : " << op->getResult(0).getType();
}

static ParseResult parseConstantLoad(OpAsmParser &parser,
                                     OperationState &state) {
  if ((succeeded(parser.parseOptionalLSquare()) &&
       (parseNamedValue(parser, state, "ordinal") || parser.parseRSquare())) ||
      parseClauses(parser, state, constantClauses) ||
      parseResultTail(parser, state))
    return failure();
  if (Attribute offset = state.attributes.erase("offset"))
    state.attributes.set("ordinal", offset);
  return success();
}

static void printConstantLoad(OpAsmPrinter &printer, Operation *op) {
  if (op->hasAttr("layout"))
    printClauses(printer, op, {"layout", "ordinal"});
  else
    printer << "[" << *getIntegerAttr(op, "ordinal") << "]";
  printClauses(printer, op, {"alignment", "values"});
  printResultTail(printer, op, constantClauses);
}

const OpSyntax cg::constantLoadSyntax = {
    parseConstantLoad, printConstantLoad, [](Operation *op) {
      return hasArity(op, 0, 1) && getIntegerAttr(op, "ordinal") >= 0 &&
             op->getResult(0).getType().isIntOrIndexOrFloat();
    }};

static ParseResult parseWorkgroupQuery(OpAsmParser &parser,
                                       OperationState &state) {
  return failure(parser.parseLSquare() ||
                 parseNamedValue(parser, state, "dimension") ||
                 parser.parseRSquare() ||
                 (succeeded(parser.parseOptionalKeyword("upper_bound")) &&
                  parseNamedValue(parser, state, "upper_bound")) ||
                 parseResultTail(parser, state));
}

static void printWorkgroupQuery(OpAsmPrinter &printer, Operation *op) {
  printer << "[" << *getIntegerAttr(op, "dimension") << "]";
  if (std::optional<int64_t> bound = getIntegerAttr(op, "upper_bound"))
    printer << " upper_bound " << *bound;
  printResultTail(printer, op, {"dimension", "upper_bound"});
}

const OpSyntax cg::workgroupSyntax = {
    parseWorkgroupQuery, printWorkgroupQuery, [](Operation *op) {
      std::optional<int64_t> dimension = getIntegerAttr(op, "dimension");
      return hasArity(op, 0, 1) && areIndices(op->getResultTypes()) &&
             dimension >= 0 && dimension < 3;
    }};

static ParseResult parseWorkloadOrdinal(OpAsmParser &parser,
                                        OperationState &state) {
  Operand operand;
  return failure(parser.parseOperand(operand) || parser.parseComma() ||
                 parseNamedValue(parser, state, "ordinal") ||
                 parseResultTail(parser, state) ||
                 resolveIndices(parser, operand, state));
}

static void printWorkloadOrdinal(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getOperand(0) << ", " << *getIntegerAttr(op, "ordinal");
  printResultTail(printer, op, {"ordinal"});
}

const OpSyntax cg::workloadOrdinalSyntax = {
    parseWorkloadOrdinal, printWorkloadOrdinal, [](Operation *op) {
      return hasArity(op, 1, 1) && areIndices(op->getOperandTypes()) &&
             areIndices(op->getResultTypes()) &&
             getIntegerAttr(op, "ordinal") >= 0;
    }};

/// `<umin = 1, udiv = 4>`, kept as a dictionary.
static ParseResult parseAssumption(OpAsmParser &parser,
                                   SmallVectorImpl<Attribute> &list) {
  NamedAttrList facts;
  auto parseFact = [&]() -> ParseResult {
    StringRef key;
    uint64_t value = 0;
    if (parser.parseOptionalKeyword(&key, assumptionKeys))
      return parser.emitError(parser.getCurrentLocation(),
                              "expected umin, umax or udiv");
    if (parser.parseEqual() || parser.parseInteger(value))
      return failure();
    facts.set(key, parser.getBuilder().getI64IntegerAttr(value));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseFact))
    return failure();
  list.push_back(facts.getDictionary(parser.getContext()));
  return success();
}

static ParseResult parseAssumeInt(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  SmallVector<Attribute> lists;
  auto parseEntry = [&]() -> ParseResult {
    SmallVector<Attribute> list;
    auto parseOne = [&] { return parseAssumption(parser, list); };
    if (parser.parseOperand(operands.emplace_back()))
      return failure();
    if (failed(parser.parseOptionalLSquare())
            ? failed(parseOne())
            : failed(parser.parseOptionalRSquare()) &&
                  (parser.parseCommaSeparatedList(parseOne) ||
                   parser.parseRSquare()))
      return failure();
    lists.push_back(parser.getBuilder().getArrayAttr(list));
    return success();
  };
  if (parser.parseCommaSeparatedList(parseEntry) ||
      parser.parseColonTypeList(state.types) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  state.addAttribute("assumptions", parser.getBuilder().getArrayAttr(lists));
  return parser.resolveOperands(operands, state.types, parser.getNameLoc(),
                                state.operands);
}

static void printAssumption(OpAsmPrinter &printer, Attribute assumption) {
  llvm::ListSeparator comma;
  printer << "<";
  if (auto facts = dyn_cast<DictionaryAttr>(assumption))
    for (StringRef key : assumptionKeys)
      if (auto value = facts.getAs<IntegerAttr>(key))
        printer << StringRef(comma) << key << " = "
                << value.getValue().getZExtValue();
  printer << ">";
}

static void printAssumeInt(OpAsmPrinter &printer, Operation *op) {
  llvm::ListSeparator comma(",");
  for (auto [operand, list] :
       llvm::zip(op->getOperands(), op->getAttrOfType<ArrayAttr>("assumptions")
                                        .getAsRange<ArrayAttr>())) {
    printer << StringRef(comma) << " " << operand
            << (list.size() == 1 ? "" : "[");
    llvm::interleaveComma(list, printer, [&](Attribute entry) {
      printAssumption(printer, entry);
    });
    printer << (list.size() == 1 ? "" : "]");
  }
  printer << " : " << op->getResultTypes();
  printOtherAttrs(printer, op, {"assumptions"});
}

const OpSyntax cg::assumeIntSyntax = {
    parseAssumeInt, printAssumeInt, [](Operation *op) {
      auto lists = op->getAttrOfType<ArrayAttr>("assumptions");
      return lists && !lists.empty() &&
             hasArity(op, lists.size(), lists.size()) &&
             llvm::all_of(lists, llvm::IsaPred<ArrayAttr>) &&
             llvm::equal(op->getOperandTypes(), op->getResultTypes()) &&
             llvm::all_of(op->getResultTypes(),
                          llvm::IsaPred<IntegerType, IndexType>);
    }};
