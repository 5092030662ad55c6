#include "Editor.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace cg;

void cg::eraseArrayElement(Operation *op, StringRef name, unsigned index) {
  auto array = op->getAttrOfType<ArrayAttr>(name);
  if (!array || index >= array.size())
    return;
  SmallVector<Attribute> elements(array.getValue());
  elements.erase(elements.begin() + index);
  setAttribute(op, name,
               elements.empty() ? nullptr
                                : ArrayAttr::get(op->getContext(), elements));
}

/// Changes the size of the group that holds the operand at `index`.
static void resizeSegment(Operation *op, int index, int change) {
  StringRef name = getSegmentsName(op);
  if (name.empty())
    return;
  SmallVector<int32_t> sizes(
      op->getAttrOfType<DenseI32ArrayAttr>(name).asArrayRef());
  for (int32_t &size : sizes) {
    index -= size;
    if (index < 0) {
      size += change;
      break;
    }
  }
  setAttribute(op, name, DenseI32ArrayAttr::get(op->getContext(), sizes));
}

//===----------------------------------------------------------------------===//
// Ops and values
//===----------------------------------------------------------------------===//

Operation *Editor::find(Operation *op) const {
  while (Operation *newer = rebuilt.lookup(op))
    op = newer;
  return root->isAncestor(op) ? op : nullptr;
}

Operation *Editor::create(OperationState state, Operation *before) {
  MLIRContext *context = before->getContext();
  context->getOrLoadDialect(state.name.getStringRef().split('.').first);
  state.name = OperationName(state.name.getStringRef(), context);
  return OpBuilder(before).create(state);
}

Value Editor::makeConstant(Type type, Operation *user, Substitute how) {
  Builder builder(user);
  auto shaped = dyn_cast<ShapedType>(type);
  bool isLiteral = isa<VectorType>(type) ||
                   (isa<RankedTensorType>(type) && shaped.hasStaticShape());
  bool hasConstant = (isLiteral ? shaped.getElementType() : type)
                         .isSignlessIntOrIndexOrFloat();
  OperationState state(user->getLoc(),
                       hasConstant
                           ? StringRef("arith.constant")
                           : UnrealizedConversionCastOp::getOperationName());
  state.addTypes(type);
  if (hasConstant)
    state.addAttribute("value", how == Substitute::One
                                    ? builder.getOneAttr(type)
                                    : builder.getZeroAttr(type));
  return create(std::move(state), user)->getResult(0);
}

Value Editor::makeValue(Type type, Operation *user, Substitute how) {
  Operation *scope = user->getParentOp();
  while (scope && !isIsolated(scope))
    scope = scope->getParentOp();
  if (how == Substitute::Argument && scope && getFunctionType(scope) &&
      !growing.contains(scope))
    return addArgument(scope, type);
  return makeConstant(type, user, how);
}

void Editor::replaceUses(Value value, Value preferred, Operation *position,
                         Substitute how) {
  if (value.use_empty())
    return;
  bool fits =
      preferred && preferred != value && preferred.getType() == value.getType();
  value.replaceAllUsesWith(fits ? preferred
                                : makeValue(value.getType(), position, how));
}

void Editor::erase(Operation *op, Substitute how) {
  CG_ASSERT(op != root && op->getBlock() && "the op is still in the IR");
  for (Value result : op->getResults())
    replaceUses(result, nullptr, op, how);
  op->dropAllReferences();
  op->remove();
}

void Editor::erase(Block *block) {
  block->dropAllReferences();
  block->getParent()->getBlocks().remove(block);
}

void Editor::eraseOperand(Operation *op, unsigned index) {
  CG_ASSERT(index < op->getNumOperands());
  resizeSegment(op, index, -1);
  op->eraseOperand(index);
}

Operation *Editor::rebuild(Operation *op, TypeRange resultTypes) {
  Operation *copy = Operation::create(
      op->getLoc(), op->getName(), resultTypes, op->getOperands(),
      op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
      op->getSuccessors(), op->getNumRegions());
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
    to.takeBody(from);
  OpBuilder(op).insert(copy);
  return rebuilt[op] = copy;
}

void Editor::eraseAttribute(Operation *op, StringRef name) {
  setAttribute(op, name, nullptr);
  // Only the creation of an op fills in defaults.
  if (op != root && op->isRegistered() && op->getInherentAttr(name)) {
    op->replaceAllUsesWith(rebuild(op, op->getResultTypes()));
    erase(op);
  }
}

Operation *Editor::eraseResult(Operation *op, unsigned index) {
  CG_ASSERT(index < op->getNumResults());
  SmallVector<Value> kept(op->getResults());
  kept.erase(kept.begin() + index);
  Operation *copy = rebuild(op, ValueRange(kept).getTypes());
  for (auto [from, to] : llvm::zip(kept, copy->getResults()))
    from.replaceAllUsesWith(to);
  erase(op);
  return copy;
}

//===----------------------------------------------------------------------===//
// Symbols and functions
//===----------------------------------------------------------------------===//

SmallVector<Operation *> Editor::getUsers(Operation *symbol) {
  if (!symbolUsers) {
    symbolUsers.emplace();
    std::vector<Operation *> ops = collectOps(root);
    DenseMap<std::pair<Operation *, StringAttr>, Operation *> symbols;
    for (Operation *op : ops)
      if (StringAttr name = getSymbolName(op))
        symbols[{op->getParentOp(), name}] = op;
    auto record = [&](Operation *user, SymbolRefAttr reference) {
      Operation *found = nullptr;
      for (Operation *scope = user; scope && !found;
           scope = scope->getParentOp())
        found = symbols.lookup({scope, reference.getRootReference()});
      for (ArrayRef<FlatSymbolRefAttr> rest = reference.getNestedReferences();
           found; rest = rest.drop_front()) {
        (*symbolUsers)[found].push_back(user);
        if (rest.empty())
          break;
        found = symbols.lookup({found, rest.front().getAttr()});
      }
      return WalkResult::skip();
    };
    for (Operation *op : ops)
      for (NamedAttribute attribute : getAttributes(op))
        attribute.getValue().walk<WalkOrder::PreOrder>(
            [&](SymbolRefAttr reference) { return record(op, reference); });
  }
  SmallVector<Operation *> users;
  for (Operation *user : symbolUsers->lookup(symbol))
    if (Operation *live = find(user); live && !llvm::is_contained(users, live))
      users.push_back(live);
  return users;
}

SmallVector<std::pair<Operation *, unsigned>>
Editor::getCalls(Operation *function) {
  SmallVector<std::pair<Operation *, unsigned>> calls;
  for (Operation *user : getUsers(function))
    if (std::optional<unsigned> first = findCallArguments(user, function))
      calls.emplace_back(user, *first);
  return calls;
}

void Editor::setFunctionType(Operation *function, TypeRange inputs,
                             TypeRange results) {
  MLIRContext *context = function->getContext();
  auto known = dyn_cast<FunctionOpInterface>(function);
  if (!known)
    return setAttribute(
        function, "function_type",
        TypeAttr::get(FunctionType::get(context, inputs, results)));
  // The LLVM dialect spells the lack of a result as a type.
  Type none;
  if (results.empty() && function->getName().getDialectNamespace() == "llvm")
    none = parseType("!llvm.void", context);
  if (Type type = known.cloneTypeWith(inputs, none ? TypeRange(ArrayRef(none))
                                                   : results))
    known.setFunctionTypeAttr(TypeAttr::get(type));
}

Value Editor::addArgument(Operation *function, Type type) {
  FunctionType signature = getFunctionType(function);
  unsigned index = signature.getNumInputs();
  growing.insert(function);
  for (auto [call, first] : getCalls(function)) {
    Value operand = makeValue(type, call);
    resizeSegment(call, index == 0 ? -1 : static_cast<int>(first + index) - 1,
                  +1);
    call->insertOperands(first + index, operand);
    setAttribute(call, "arg_attrs", nullptr);
  }
  growing.erase(function);

  SmallVector<Type> inputs(signature.getInputs());
  inputs.push_back(type);
  setFunctionType(function, inputs, signature.getResults());
  if (auto attributes = function->getAttrOfType<ArrayAttr>("arg_attrs")) {
    SmallVector<Attribute> longer(attributes.getValue());
    longer.push_back(DictionaryAttr::get(type.getContext()));
    setAttribute(function, "arg_attrs",
                 ArrayAttr::get(type.getContext(), longer));
  }
  return function->getRegion(0).insertArgument(index, type, function->getLoc());
}

void Editor::eraseArgument(Operation *function, unsigned index) {
  CG_ASSERT(index < getFunctionType(function).getNumInputs());
  for (auto [call, first] : getCalls(function)) {
    eraseOperand(call, first + index);
    eraseArrayElement(call, "arg_attrs", index);
  }
  FunctionType signature = getFunctionType(function);
  SmallVector<Type> inputs(signature.getInputs());
  inputs.erase(inputs.begin() + index);
  setFunctionType(function, inputs, signature.getResults());
  eraseArrayElement(function, "arg_attrs", index);
  if (isFunctionDefinition(function))
    function->getRegion(0).eraseArgument(index);
}

void Editor::eraseFunctionResult(Operation *function, unsigned index) {
  CG_ASSERT(index < getFunctionType(function).getNumResults());
  for (auto [call, first] : getCalls(function)) {
    if (index >= call->getNumResults())
      continue;
    replaceUses(call->getResult(index), nullptr, call);
    eraseArrayElement(eraseResult(call, index), "res_attrs", index);
  }
  for (Operation *exit : getExits(function->getRegion(0)))
    if (index < exit->getNumOperands())
      eraseOperand(exit, index);
  FunctionType signature = getFunctionType(function);
  SmallVector<Type> results(signature.getResults());
  results.erase(results.begin() + index);
  setFunctionType(function, signature.getInputs(), results);
  eraseArrayElement(function, "res_attrs", index);
}

void Editor::setReturnedValues(Operation *function, ValueRange values) {
  CG_ASSERT(findOnlyExit(function));
  findOnlyExit(function)->setOperands(values);
  TypeRange types(values);
  for (auto [call, first] : getCalls(function)) {
    for (Value result : call->getResults())
      replaceUses(result, nullptr, call);
    rebuild(call, types);
    erase(call);
  }
  setFunctionType(function, getFunctionType(function).getInputs(), types);
  setAttribute(function, "res_attrs", nullptr);
}
