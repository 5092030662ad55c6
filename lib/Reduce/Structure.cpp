#include "Structure.h"

#include "Analysis/OpFacts.h"
#include "Trace/OpaqueText.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

std::vector<Operation *>
cg::collectOps(Operation *root, function_ref<bool(Operation *)> wanted) {
  std::vector<Operation *> ops, pending{root};
  while (!pending.empty()) {
    Operation *op = pending.back();
    pending.pop_back();
    if (op != root && (!wanted || wanted(op)))
      ops.push_back(op);
    for (Region &region : op->getRegions())
      llvm::append_range(pending, llvm::make_pointer_range(region.getOps()));
  }
  return ops;
}

static DictionaryAttr getOpaqueProperties(Operation *op) {
  if (op->isRegistered())
    return nullptr;
  return dyn_cast_or_null<DictionaryAttr>(
      *op->getPropertiesStorage().as<Attribute *>());
}

NamedAttrList cg::getAttributes(Operation *op) {
  NamedAttrList attributes(op->getRawDictionaryAttrs());
  if (DictionaryAttr properties = getOpaqueProperties(op))
    attributes.append(properties);
  else if (op->isRegistered() && op->getPropertiesStorageSize())
    op->getName().populateInherentAttrs(op, attributes);
  return attributes;
}

void cg::setAttribute(Operation *op, StringRef name, Attribute value) {
  auto update = [&](DictionaryAttr dictionary) {
    NamedAttrList entries(dictionary);
    value ? entries.set(name, value) : entries.erase(name);
    return entries.getDictionary(op->getContext());
  };
  DictionaryAttr properties = getOpaqueProperties(op);
  if (properties && properties.contains(name)) {
    properties = update(properties);
    *op->getPropertiesStorage().as<Attribute *>() =
        properties.empty() ? nullptr : properties;
  } else if (op->isRegistered() && op->getPropertiesStorageSize() &&
             op->getInherentAttr(name)) {
    op->setInherentAttr(StringAttr::get(op->getContext(), name), value);
  } else {
    op->setDiscardableAttrs(update(op->getRawDictionaryAttrs()));
  }
}

StringRef cg::getSegmentsName(Operation *op) {
  for (StringRef name : {"operandSegmentSizes", "operand_segment_sizes"})
    if (op->getAttrOfType<DenseI32ArrayAttr>(name))
      return name;
  return "";
}

StringAttr cg::getSymbolName(Operation *op) {
  return op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
}

FunctionType cg::getFunctionType(Operation *op) {
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return FunctionType::get(op->getContext(), function.getArgumentTypes(),
                             function.getResultTypes());
  if (op->isRegistered() || op->getNumRegions() == 0)
    return nullptr;
  auto type = op->getAttrOfType<TypeAttr>("function_type");
  return type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
}

bool cg::isFunctionDefinition(Operation *op) {
  return getFunctionType(op) && !op->getRegion(0).empty();
}

static bool isSymbolOrModule(Operation *op) {
  return cg::getSymbolName(op) || isa<ModuleOp>(op) ||
         op->getName().getStringRef() == cg::disguisedModuleName;
}

bool cg::isTerminator(Operation *op) {
  if (op->isRegistered())
    return op->hasTrait<OpTrait::IsTerminator>();
  if (!op->getBlock() || op->getNextNode() || op->getNumResults() != 0 ||
      getSymbolName(op))
    return false;
  using enum analysis::OpRole;
  analysis::OpRole role = analysis::getRole(op);
  if (!llvm::is_contained({Unknown, Plain, Arithmetic}, role))
    return role == Terminator;
  // The ops that hold symbols mostly do without one.
  Operation *parent = op->getParentOp();
  return parent->hasAttr("function_type") || !isSymbolOrModule(parent);
}

Operation *cg::getTerminator(Block &block) {
  return !block.empty() && isTerminator(&block.back()) ? &block.back()
                                                       : nullptr;
}

SmallVector<Operation *> cg::getExits(Region &region) {
  SmallVector<Operation *> exits;
  for (Block &block : region)
    if (Operation *last = getTerminator(block);
        last && last->getNumSuccessors() == 0)
      exits.push_back(last);
  return exits;
}

Operation *cg::findOnlyExit(Operation *function) {
  if (!isFunctionDefinition(function) || !function->getRegion(0).hasOneBlock())
    return nullptr;
  return getTerminator(function->getRegion(0).front());
}

bool cg::isPlainOp(Operation *op) {
  return !isTerminator(op) && !getSymbolName(op);
}

bool cg::isSource(Operation *op) {
  return op->getNumResults() == 1 && op->getNumOperands() == 0 &&
         op->getNumRegions() == 0;
}

bool cg::isIsolated(Operation *op) {
  return op->isRegistered() ? op->hasTrait<OpTrait::IsIsolatedFromAbove>()
                            : isSymbolOrModule(op);
}

std::optional<unsigned> cg::findCallArguments(Operation *user,
                                              Operation *function) {
  ArrayRef<Type> inputs = getFunctionType(function).getInputs();
  if (auto call = dyn_cast<CallOpInterface>(user);
      call && !call.getArgOperands().empty())
    return call.getArgOperands().getBeginOperandIndex();
  // An unknown op is taken for a call if its operands fit.
  using enum analysis::OpRole;
  if (!isa<CallOpInterface>(user) &&
      !llvm::is_contained({Call, Host, Unknown}, analysis::getRole(user)))
    return std::nullopt;
  for (int first = user->getNumOperands() - inputs.size(); first >= 0; --first)
    if (llvm::equal(user->getOperands().slice(first, inputs.size()).getTypes(),
                    inputs))
      return first;
  return std::nullopt;
}
