#include "Handles.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace cg;
using transform::MappedValue;
namespace json = llvm::json;

PayloadIndex::PayloadIndex(Operation *root) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::vector<Operation *> &named = opsByName[op->getName().getStringRef()];
    indices[op] = std::ssize(named);
    named.push_back(op);
  });
}

static SmallVector<Value> listValuesOf(Operation *op) {
  SmallVector<Value> values(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  return values;
}

json::Array PayloadIndex::describe(Value handle,
                                   const transform::TransformState &state) {
  json::Array entries;
  auto describeOp = [&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    return json::Array{name.str(), indices[op], opsByName[name].size()};
  };
  if (isa<transform::TransformHandleTypeInterface>(handle.getType())) {
    for (Operation *op : state.getPayloadOps(handle))
      if (indices.contains(op))
        entries.push_back(describeOp(op));
  } else if (isa<transform::TransformParamTypeInterface>(handle.getType())) {
    for (Attribute parameter : state.getParams(handle))
      entries.push_back(llvm::formatv("{0}", parameter).str());
  } else {
    for (Value value : state.getPayloadValues(handle)) {
      Operation *op = isa<OpResult>(value)
                          ? value.getDefiningOp()
                          : value.getParentBlock()->getParentOp();
      if (!indices.contains(op))
        continue;
      SmallVector<Value> values = listValuesOf(op);
      json::Array entry = describeOp(op);
      entry.push_back(llvm::find(values, value) - values.begin());
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

/// Null if there is no such thing.
MappedValue PayloadIndex::resolveOne(Value handle, const json::Value &entry) {
  if (isa<transform::TransformParamTypeInterface>(handle.getType()))
    return parseAttribute(entry.getAsString().value_or(""),
                          handle.getContext());
  bool isOp = isa<transform::TransformHandleTypeInterface>(handle.getType());
  const json::Array *parts = entry.getAsArray();
  if (!parts || parts->size() != (isOp ? 3 : 4))
    return nullptr;
  auto getNumber = [&](size_t part) {
    return (*parts)[part].getAsUINT64().value_or(UINT64_MAX);
  };
  ArrayRef<Operation *> named =
      opsByName[parts->front().getAsString().value_or("")];
  if (getNumber(2) != named.size() || getNumber(1) >= named.size())
    return nullptr;
  Operation *op = named[getNumber(1)];
  if (isOp)
    return op;
  SmallVector<Value> values = listValuesOf(op);
  return getNumber(3) < values.size() ? values[getNumber(3)] : Value();
}

FailureOr<SmallVector<MappedValue>>
PayloadIndex::resolve(Value handle, const json::Value &description) {
  auto refuse = [&](const json::Value &entry) {
    return emitError(handle.getLoc())
           << "the comment above the IR gives " << llvm::formatv("{0}", entry)
           << " as a result of this op, but the IR has no such thing; an op is "
              "given by its name, its index among the ops of that name, and "
              "the count of those";
  };
  if (!description.getAsArray())
    return refuse(description);
  SmallVector<MappedValue> payload;
  for (const json::Value &entry : *description.getAsArray()) {
    payload.push_back(resolveOne(handle, entry));
    if (!payload.back())
      return refuse(entry);
  }
  return payload;
}
