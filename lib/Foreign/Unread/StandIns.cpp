// Parses the stand-ins of unread ops, and turns them into those ops.

#include "Unread.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace cg;

/// The parser resolves a value only at its type, and tells that type only in
/// the error for another. A value that it has not seen gets the type `none`.
static ParseResult resolveAtAnyType(OpAsmParser &parser,
                                    const OpAsmParser::UnresolvedOperand &use,
                                    SmallVectorImpl<Value> &values) {
  Type type = parser.getBuilder().getNoneType();
  {
    ScopedDiagnosticHandler learn(parser.getContext(), [&](Diagnostic &error) {
      for (const DiagnosticArgument &argument : error.getArguments())
        if (argument.getKind() ==
            DiagnosticArgument::DiagnosticArgumentKind::Type)
          type = argument.getAsType();
    });
    if (succeeded(parser.resolveOperand(use, type, values)))
      return success();
  }
  return parser.resolveOperand(use, type, values);
}

ParseResult cg::parseStandIn(OpAsmParser &parser, OperationState &state) {
  uint32_t number = 0;
  SmallVector<OpAsmParser::UnresolvedOperand> uses;
  SmallVector<Value> values;
  auto parseSuccessor = [&] {
    return parser.parseSuccessor(state.successors.emplace_back());
  };
  if (parser.parseInteger(number) ||
      parser.parseOperandList(uses, AsmParser::Delimiter::Paren) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalSquare,
                                     parseSuccessor) ||
      llvm::any_of(uses, [&](const auto &use) {
        return failed(resolveAtAnyType(parser, use, values));
      }))
    return failure();
  state.addAttribute("number", parser.getBuilder().getIndexAttr(number));
  if (state.name.stripDialect() == "values")
    state.addTypes(ValueRange(values).getTypes());
  else
    state.addOperands(values);
  while (true) {
    std::unique_ptr<Region> region;
    OptionalParseResult parsed = parser.parseOptionalRegion(region);
    if (!parsed.has_value() || failed(*parsed))
      return failure(parsed.has_value());
    state.addRegion(std::move(region));
  }
}

/// Erases the stand-in for some values, and the terminator that a parser may
/// have added after it although the block had one.
static void eraseValues(Operation *values) {
  Operation *before = values->getPrevNode(), *after = values->getNextNode();
  values->erase();
  if (before && after && before->hasTrait<OpTrait::IsTerminator>() &&
      after->hasTrait<OpTrait::IsTerminator>())
    after->erase();
}

using Replacements = std::vector<std::pair<Value, Value>>;

static void rebuildOp(Operation *standIn, const UnreadOp &op,
                      ArrayRef<Operation *> groups,
                      Replacements &replacements) {
  OpBuilder builder(standIn);
  OperationState state(standIn->getLoc(), op.name);
  auto resolved = standIn->operand_begin();
  for (const std::optional<UnreadOp::Deferred> &operand : op.operands)
    state.operands.push_back(
        operand ? groups[operand->group]->getResult(operand->number)
                : *resolved++);
  SmallVector<Value> results;
  for (size_t group : op.results)
    llvm::append_range(results, groups[group]->getResults());
  state.addTypes(ValueRange(results).getTypes());
  state.addSuccessors(standIn->getSuccessors());
  for (Region &region : standIn->getRegions())
    state.addRegion()->takeBody(region);
  state.addAttribute(unreadTextAttrName, builder.getStringAttr(op.text));
  if (!op.symbol.empty())
    state.addAttribute(SymbolTable::getSymbolAttrName(),
                       builder.getStringAttr(op.symbol));
  Operation *rebuilt = builder.create(state);
  standIn->erase();

  for (auto [deferred, result] : llvm::zip(results, rebuilt->getResults()))
    replacements.emplace_back(deferred, result);
  for (size_t group : op.arguments)
    for (Value deferred : groups[group]->getResults())
      replacements.emplace_back(deferred,
                                rebuilt->getRegion(0).front().addArgument(
                                    deferred.getType(), rebuilt->getLoc()));
}

LogicalResult UnreadOps::rebuild(Operation *root) const {
  std::vector<Operation *> standIns(ops.size()), definitions(groups.size());
  bool isMatched = true;
  root->walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    auto number = op->getAttrOfType<IntegerAttr>("number");
    if (!name.consume_front(unreadDialect) || !number)
      return;
    if (name == ".gap" && op->use_empty())
      return op->erase();
    if (name != ".op" && name != ".values")
      return;
    std::vector<Operation *> &list = name == ".op" ? standIns : definitions;
    isMatched &= number.getValue().ult(list.size()) &&
                 !std::exchange(list[number.getValue().getZExtValue()], op);
  });
  if (!isMatched || llvm::is_contained(standIns, nullptr) ||
      llvm::is_contained(definitions, nullptr))
    return emitError(root->getLoc(),
                     "the unknown ops of this file cannot be told apart");

  for (auto [definition, guesses] : llvm::zip(definitions, groups))
    for (auto [value, guess] : llvm::zip(definition->getResults(), guesses))
      if (guess && isa<NoneType>(value.getType()))
        value.setType(guess);
  Replacements replacements;
  for (auto [standIn, op] : llvm::zip(standIns, ops))
    rebuildOp(standIn, op, definitions, replacements);
  for (auto [deferred, value] : replacements)
    deferred.replaceAllUsesWith(value);
  llvm::for_each(definitions, eraseValues);
  return success();
}
