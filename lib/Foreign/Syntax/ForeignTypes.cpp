#include "ForeignTypes.h"

using namespace mlir;
using namespace cg;

static constexpr std::pair<StringLiteral, Access> accessNames[] = {
    {"readonly", Access::Read},
    {"writeonly", Access::Write},
    {"readwrite", Access::ReadWrite}};

/// `4x?xf32`, or a whole tensor type.
static RankedTensorType parseTensorBody(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type type;
  if (parser.parseDimensionList(shape) || parser.parseType(type))
    return {};
  if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && shape.empty())
    return tensor;
  return parser.getChecked<RankedTensorType>(loc, shape, type, Attribute());
}

std::optional<DispatchTensor> DispatchTensor::parse(AsmParser &parser) {
  if (parser.parseLess())
    return std::nullopt;
  for (auto [name, access] : accessNames) {
    if (failed(parser.parseOptionalKeyword(name)))
      continue;
    RankedTensorType type =
        parser.parseColon() ? nullptr : parseTensorBody(parser);
    if (!type || parser.parseGreater())
      return std::nullopt;
    return DispatchTensor{access, type};
  }
  parser.emitError(parser.getCurrentLocation(),
                   "expected readonly, writeonly or readwrite");
  return std::nullopt;
}

void DispatchTensor::print(AsmPrinter &printer) const {
  for (auto [name, named] : accessNames)
    if (named == access)
      printer << "<" << name << ":" << type << ">";
}

std::optional<DispatchTensor> cg::getDispatchTensor(Type type) {
  if (auto flow = dyn_cast<FlowTensorType>(type))
    return flow.getValue();
  if (auto ext = dyn_cast<TensorExtType>(type))
    return ext.getValue();
  return std::nullopt;
}

bool cg::isStreamBinding(Type type) {
  auto opaque = dyn_cast<OpaqueType>(type);
  return opaque && opaque.getDialectNamespace() == "stream" &&
         opaque.getTypeData() == "binding";
}

Type MigraphxType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  RankedTensorType type =
      parser.parseLess() ? nullptr : parseTensorBody(parser);
  SmallVector<int64_t> strides;
  if (!type ||
      (succeeded(parser.parseOptionalComma()) &&
       parser.parseDimensionList(strides, /*allowDynamic=*/false,
                                 /*withTrailingX=*/false)) ||
      parser.parseGreater())
    return {};
  if (!type.hasStaticShape() || int64_t(strides.size()) != type.getRank()) {
    parser.emitError(loc,
                     "expected a static size and a stride for each dimension");
    return {};
  }
  return get(parser.getContext(), type,
             parser.getBuilder().getDenseI64ArrayAttr(strides));
}

void MigraphxType::print(AsmPrinter &printer) const {
  printer << "<";
  for (int64_t size : getLogicalType().getShape())
    printer << size << "x";
  printer << getLogicalType().getElementType()
          << (getStrides().empty() ? "" : ", ");
  llvm::interleave(getStrides(), printer, "x");
  printer << ">";
}

Attribute DescriptorTypeAttr::parse(AsmParser &parser) {
  StringRef kind;
  if (parser.parseLess() || parser.parseKeyword(&kind) || parser.parseGreater())
    return {};
  return get(parser.getContext(), parser.getBuilder().getStringAttr(kind));
}

void DescriptorTypeAttr::print(AsmPrinter &printer) const {
  printer << "<" << std::get<0>(getImpl()->key).getValue() << ">";
}

Attribute WorkgroupMappingAttr::parse(AsmParser &parser) {
  StringRef axis;
  uint8_t extra = 0;
  if (parser.parseLess())
    return {};
  if (parser.parseOptionalKeyword(&axis, {"x", "y", "z"})) {
    parser.emitError(parser.getCurrentLocation(), "expected x, y or z");
    return {};
  }
  if ((axis == "z" && succeeded(parser.parseOptionalColon()) &&
       parser.parseInteger(extra)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), int64_t(axis.front() - 'x' + extra));
}

void WorkgroupMappingAttr::print(AsmPrinter &printer) const {
  int64_t id = getMappingId();
  printer << "<" << "xyz"[std::min<int64_t>(id, 2)];
  if (id > 2)
    printer << ":" << id - 2;
  printer << ">";
}

static ParseResult parseIntegers(AsmParser &parser,
                                 AsmParser::Delimiter delimiter,
                                 SmallVectorImpl<int64_t> &values) {
  return parser.parseCommaSeparatedList(
      delimiter, [&] { return parser.parseInteger(values.emplace_back()); });
}

/// `["a", "b"] at [0, 1]`.
static ParseResult parseStepSide(AsmParser &parser,
                                 SmallVectorImpl<std::string> &names,
                                 SmallVectorImpl<int64_t> &dims) {
  auto parseName = [&] { return parser.parseString(&names.emplace_back()); };
  return failure(
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseName) ||
      parser.parseKeyword("at") ||
      parseIntegers(parser, AsmParser::Delimiter::Square, dims));
}

static ParseResult parseStep(AsmParser &parser, TransformStep &step) {
  return failure(parser.parseLess() ||
                 parser.parseKeywordOrString(&step.kind) ||
                 parseIntegers(parser, AsmParser::Delimiter::OptionalBraces,
                               step.parameters) ||
                 parseStepSide(parser, step.viewNames, step.viewDims) ||
                 parser.parseArrow() ||
                 parseStepSide(parser, step.sourceNames, step.sourceDims) ||
                 parser.parseGreater());
}

Attribute TransformMapAttr::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  constexpr auto square = AsmParser::Delimiter::Square;
  TransformMap transform;
  AffineMapAttr map;
  if (parser.parseLess() || parser.parseAttribute(map) ||
      parser.parseKeyword("by") ||
      parser.parseCommaSeparatedList(
          square,
          [&] { return parseStep(parser, transform.steps.emplace_back()); }) ||
      parser.parseKeyword("bounds") || parser.parseEqual() ||
      parseIntegers(parser, square, transform.viewShape) ||
      parser.parseArrow() ||
      parseIntegers(parser, square, transform.sourceShape) ||
      parser.parseGreater())
    return {};
  transform.map = map.getValue();
  if (transform.map.getNumSymbols() ||
      transform.map.getNumDims() != transform.viewShape.size() ||
      transform.map.getNumResults() != transform.sourceShape.size()) {
    parser.emitError(loc, "the map does not have the ranks of the bounds");
    return {};
  }
  return get(parser.getContext(), transform);
}

void TransformMapAttr::print(AsmPrinter &printer) const {
  auto printList = [&](StringRef open, ArrayRef<int64_t> values,
                       StringRef close) {
    printer << open;
    llvm::interleaveComma(values, printer);
    printer << close;
  };
  auto printSide = [&](ArrayRef<std::string> names, ArrayRef<int64_t> dims) {
    printer << " [";
    llvm::interleaveComma(names, printer,
                          [&](StringRef n) { printer.printString(n); });
    printList("] at [", dims, "]");
  };
  printer << "<" << AffineMapAttr::get(getValue().map) << " by [";
  llvm::interleaveComma(getValue().steps, printer,
                        [&](const TransformStep &step) {
                          printer << "<";
                          printer.printKeywordOrString(step.kind);
                          if (!step.parameters.empty())
                            printList("{", step.parameters, "}");
                          printSide(step.viewNames, step.viewDims);
                          printer << " ->";
                          printSide(step.sourceNames, step.sourceDims);
                          printer << ">";
                        });
  printList("] bounds = [", getValue().viewShape, "] -> ");
  printList("[", getValue().sourceShape, "]>");
}
