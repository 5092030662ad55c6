#include "OpFormat.h"

#include "SyntaxParts.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg;

namespace {
class FormatParser {
public:
  FormatParser(OpAsmParser &parser, OperationState &state)
      : parser(parser), state(state), builder(parser.getContext()) {}

  ParseResult run(StringRef syntax);

private:
  struct Group {
    Operands operands;
    SmallVector<Type> types;
  };

  Group &getGroup(char digit) {
    groups.resize(std::max<size_t>(groups.size(), digit - '0' + 1));
    return groups[digit - '0'];
  }
  ParseResult parseWord(StringRef word);
  std::optional<ParseResult> parseOperandsOrTypes(StringRef word);
  ParseResult parseOptionalLiteral(StringRef word);
  ParseResult parseValue(StringRef name);
  ParseResult parseMixedList(Group &group, StringRef name);
  ParseResult parseAttrs();
  ParseResult parseRegion(StringRef word);

  OpAsmParser &parser;
  OperationState &state;
  Builder builder;
  SmallVector<Group> groups;
  bool hasSegments = false;
};
} // namespace

ParseResult FormatParser::parseOptionalLiteral(StringRef word) {
  using Method = ParseResult (AsmParser::*)();
  static const llvm::StringMap<Method> marks = {
      {"(", &AsmParser::parseOptionalLParen},
      {")", &AsmParser::parseOptionalRParen},
      {",", &AsmParser::parseOptionalComma},
      {"*", &AsmParser::parseOptionalStar},
      {"->", &AsmParser::parseOptionalArrow},
      {":", &AsmParser::parseOptionalColon},
      {"<", &AsmParser::parseOptionalLess},
      {"=", &AsmParser::parseOptionalEqual},
      {">", &AsmParser::parseOptionalGreater},
      {"[", &AsmParser::parseOptionalLSquare},
      {"]", &AsmParser::parseOptionalRSquare}};
  Method method = marks.lookup(word);
  return method ? (parser.*method)() : parser.parseOptionalKeyword(word);
}

ParseResult FormatParser::parseValue(StringRef name) {
  Attribute value;
  if (parser.parseAttribute(value))
    return failure();
  if (std::optional<SmallVector<int64_t>> list = getIntegerList(value))
    value = builder.getDenseI64ArrayAttr(*list);
  state.addAttribute(name, value);
  return success();
}

ParseResult FormatParser::parseMixedList(Group &group, StringRef name) {
  SmallVector<int64_t> numbers;
  SmallVector<Attribute> nested;
  auto parseEntry = [&]() -> ParseResult {
    Operand operand;
    OptionalParseResult isOperand = parser.parseOptionalOperand(operand);
    if (isOperand.has_value()) {
      group.operands.push_back(operand);
      numbers.push_back(ShapedType::kDynamic);
      return *isOperand;
    }
    return parser.parseInteger(numbers.emplace_back());
  };
  auto parseEntryOrList = [&]() -> ParseResult {
    if (failed(parser.parseOptionalLSquare()))
      return parseEntry();
    if (parser.parseCommaSeparatedList(parseEntry))
      return failure();
    nested.push_back(builder.getDenseI64ArrayAttr(std::exchange(numbers, {})));
    return parser.parseRSquare();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     parseEntryOrList))
    return failure();
  state.addAttribute(
      name, nested.empty() ? Attribute(builder.getDenseI64ArrayAttr(numbers))
                           : builder.getArrayAttr(nested));
  return success();
}

ParseResult FormatParser::parseAttrs() {
  auto parseProperty = [&]() -> ParseResult {
    StringRef name;
    Attribute value = builder.getUnitAttr();
    if (failed(parser.parseOptionalKeyword(&name)))
      return parser.parseOptionalAttrDict(state.attributes);
    if (succeeded(parser.parseOptionalEqual()) && parser.parseAttribute(value))
      return failure();
    state.addAttribute(name, value);
    return success();
  };
  if (succeeded(parser.parseOptionalLess()) &&
      (parser.parseCommaSeparatedList(parseProperty) || parser.parseGreater()))
    return failure();
  return parser.parseOptionalAttrDict(state.attributes);
}

ParseResult FormatParser::parseRegion(StringRef word) {
  if (std::unique_ptr<Region> region; word == "region?") {
    OptionalParseResult result = parser.parseOptionalRegion(region);
    if (region)
      state.addRegion(std::move(region));
    return failure(result.has_value() && failed(*result));
  }
  SmallVector<OpAsmParser::Argument> arguments;
  if (word == "(region)" &&
      parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren,
                               /*allowType=*/true))
    return failure();
  return parser.parseRegion(*state.addRegion(), arguments);
}

/// Nothing if `word` is not about a group.
std::optional<ParseResult> FormatParser::parseOperandsOrTypes(StringRef word) {
  size_t at = word.find_if(llvm::isDigit);
  if (at == StringRef::npos)
    return std::nullopt;
  Group &group = getGroup(word[at]);
  StringRef before = word.take_front(at), after = word.drop_front(at + 1);
  if (before == "%")
    return parser.parseOperand(group.operands.emplace_back());
  if (before == "$")
    return parser.parseOperandList(group.operands);
  if (before == "d")
    return parser.parseOperandList(group.operands,
                                   AsmParser::Delimiter::OptionalBraces);
  if (before == "fence") {
    if (parser.parseOperandList(group.operands))
      return failure();
    group.types.assign(group.operands.size(),
                       OpaqueType::get(builder.getStringAttr("hal"), "fence"));
  }
  if (before == "[")
    return parseMixedList(group, after.drop_front());
  if (before.ends_with("t"))
    while (group.types.size() < group.operands.size())
      if (((before == ",t" || !group.types.empty()) && parser.parseComma()) ||
          parser.parseType(group.types.emplace_back()))
        return failure();
  if (before == "r=")
    state.addTypes(group.types);
  if (before == "r=e")
    state.addTypes(getElementTypeOrSelf(group.types.front()));
  if (after == "=r")
    group.types.assign(state.types);
  if (after == "=e")
    group.types.push_back(getElementTypeOrSelf(state.types.front()));
  return success();
}

ParseResult FormatParser::parseWord(StringRef word) {
  if (std::optional<ParseResult> result = parseOperandsOrTypes(word))
    return *result;
  if (word.consume_front("#"))
    return parseValue(word);
  if (Operand unused; word == "%")
    return parser.parseOperand(unused);
  if (StringAttr symbol; word.consume_front("@")) {
    if (parser.parseSymbolName(symbol))
      return failure();
    state.addAttribute(word, FlatSymbolRefAttr::get(symbol));
    return success();
  }
  if (word.consume_front("!")) {
    if (succeeded(parser.parseOptionalKeyword(word)))
      state.addAttribute(word, builder.getUnitAttr());
    return success();
  }
  if (std::string text; word.consume_front("\"")) {
    if (succeeded(parser.parseOptionalString(&text)))
      state.addAttribute(word, builder.getStringAttr(text));
    return success();
  }
  if (word == "r")
    return parser.parseType(state.types.emplace_back());
  if (word == "r*")
    return parser.parseTypeList(state.types);
  if (word == "attrs")
    return parseAttrs();
  if (word == "attributes")
    return parser.parseOptionalAttrDictWithKeyword(state.attributes);
  if (word.contains("region"))
    return parseRegion(word);
  hasSegments |= word == "segments";
  if (word == "segments" || succeeded(parseOptionalLiteral(word)))
    return success();
  return parser.emitError(parser.getCurrentLocation())
         << "expected '" << word << "'";
}

ParseResult FormatParser::run(StringRef syntax) {
  bool opensGroup = false, isAbsent = false;
  for (StringRef word : llvm::split(syntax, ' ')) {
    if (word == "(?" || word == "?)") {
      opensGroup = word == "(?";
      isAbsent = false;
    } else if (std::exchange(opensGroup, false)) {
      isAbsent = failed(parseOptionalLiteral(word));
    } else if (size_t at = word.find_if(llvm::isDigit); isAbsent) {
      // A group that is absent has a size too.
      if (at != StringRef::npos)
        getGroup(word[at]);
    } else if (parseWord(word)) {
      return failure();
    }
  }
  SmallVector<int32_t> sizes;
  for (Group &group : groups) {
    sizes.push_back(group.operands.size());
    group.types.resize(group.operands.size(), builder.getIndexType());
    if (parser.resolveOperands(group.operands, group.types, parser.getNameLoc(),
                               state.operands))
      return failure();
  }
  if (hasSegments)
    state.attributes.set("operandSegmentSizes",
                         builder.getDenseI32ArrayAttr(sizes));
  return success();
}

ParseResult cg::parseByFormat(OpAsmParser &parser, OperationState &state,
                              StringRef syntax) {
  return FormatParser(parser, state).run(syntax);
}
