// Subspans and dispatch tensors, as memref arguments.

#include "Foreign/Slices.h"
#include "Foreign/Syntax/ForeignTypes.h"
#include "Iree.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace cg;

namespace {
/// One distinct view of a binding.
struct View {
  int64_t set = 0, binding = 0;
  Value offset;
  Type type;
  SmallVector<Value> sizes;

  bool operator==(const View &other) const;
};

class BindingConverter {
public:
  BindingConverter(func::FuncOp function, Prologue &prologue)
      : function(function), prologue(prologue) {}

  LogicalResult run();

private:
  FailureOr<View> describeSubspan(Operation *op);
  LogicalResult convertSubspan(Operation *op);
  LogicalResult convertArgument(BlockArgument argument);
  LogicalResult convertAccess(Operation *op, Value buffer,
                              ValueRange bufferSizes);
  LogicalResult convertAccesses(Value dispatchTensor, Value buffer,
                                ValueRange bufferSizes);
  FailureOr<SmallVector<Value>> hoistSizes(Value view, ValueRange stated);
  bool coversWhole(const TensorAccess &access, MemRefType type,
                   ValueRange sizes);
  FailureOr<BlockArgument> addArgument(unsigned position, const View &view,
                                       Access access, int64_t alignment,
                                       Location loc);

  func::FuncOp function;
  Prologue &prologue;
  SmallVector<std::pair<View, BlockArgument>> views;
  /// The bindings that have a name and no number.
  SmallVector<PointerUnion<Attribute, Value>> named;
};
} // namespace

/// What IREE's runtime guarantees of a binding that states nothing.
static constexpr int64_t leastAlignment = 16;

static MemRefType getDenseType(Type type) {
  std::optional<DispatchTensor> tensor = getDispatchTensor(type);
  auto shaped = tensor ? tensor->type : cast<ShapedType>(type);
  return MemRefType::get(shaped.getShape(), shaped.getElementType());
}

/// A memref may have a constant size in its type, or beside that.
bool View::operator==(const View &other) const {
  if (set != other.set || binding != other.binding || offset != other.offset)
    return false;
  auto ours = dyn_cast<MemRefType>(type),
       theirs = dyn_cast<MemRefType>(other.type);
  if (!ours || !theirs || ours.getElementType() != theirs.getElementType() ||
      ours.getLayout() != theirs.getLayout())
    return type == other.type && sizes == other.sizes;
  return isEqualConstantIntOrValueArray(
      getMixedValues(ours.getShape(), sizes, ours.getContext()),
      getMixedValues(theirs.getShape(), other.sizes, ours.getContext()));
}

static Access getAccess(Value view) {
  if (std::optional<DispatchTensor> tensor =
          getDispatchTensor(view.getType())) {
    auto store = llvm::find_if(view.getUsers(), [](Operation *user) {
      return getOpKind(user) == OpKind::TensorStore;
    });
    if (tensor->access != Access::Read || store == view.user_end())
      return tensor->access;
    emitWarning(
        store->getLoc(),
        "this stores to a readonly binding, which is taken as readwrite");
    return Access::ReadWrite;
  }
  Operation *subspan = view.getDefiningOp();
  auto flags = subspan->getAttrOfType<StringAttr>("flags");
  bool isReadOnly =
      (flags && flags.getValue().contains("ReadOnly")) ||
      (getIntegerAttr(subspan, "descriptor_flags").value_or(0) & 1);
  return isReadOnly ? Access::Read : Access::ReadWrite;
}

/// The dynamic sizes of `view` in the prologue. Where they are not `stated`,
/// one of its users may have them.
FailureOr<SmallVector<Value>> BindingConverter::hoistSizes(Value view,
                                                           ValueRange stated) {
  size_t needed = getDenseType(view.getType()).getNumDynamicDims();
  for (Operation *user : view.getUsers()) {
    OpKind kind = getOpKind(user);
    if (stated.size() != needed && kind == OpKind::TieShape)
      stated = user->getOperands().drop_front();
    if (stated.size() != needed &&
        (kind == OpKind::TensorLoad || kind == OpKind::TensorStore))
      stated = TensorAccess(user).bindingSizes;
  }
  SmallVector<Value> sizes;
  for (Value size : stated.take_front(needed))
    sizes.push_back(prologue.hoist(size));
  if (sizes.size() != needed || llvm::is_contained(sizes, Value()))
    return failure();
  return sizes;
}

FailureOr<View> BindingConverter::describeSubspan(Operation *op) {
  SubspanOperands operands(op);
  View view;
  view.type = op->getResult(0).getType();
  view.set = getIntegerAttr(op, "set").value_or(0);
  if (std::optional<int64_t> number = getIntegerAttr(op, "binding")) {
    view.binding = *number;
  } else {
    PointerUnion<Attribute, Value> name = op->getAttr("symbol");
    if (!name)
      name = op->getOperand(0);
    if (!llvm::is_contained(named, name))
      named.push_back(name);
    view.binding = llvm::find(named, name) - named.begin();
  }
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  view.offset = prologue.hoist(
      operands.offset ? operands.offset
                      : arith::ConstantIndexOp::create(builder, 0));
  FailureOr<SmallVector<Value>> sizes =
      hoistSizes(op->getResult(0), operands.sizes);
  if (!view.offset || failed(sizes))
    return emitError(
        op->getLoc(),
        "a subspan needs an offset, and a size for each dynamic "
        "dimension, that follow from constants and push constants");
  view.sizes = std::move(*sizes);
  return view;
}

FailureOr<BlockArgument>
BindingConverter::addArgument(unsigned position, const View &view,
                              Access access, int64_t alignment, Location loc) {
  std::optional<DispatchTensor> tensor = getDispatchTensor(view.type);
  if (tensor && tensor->type.getEncoding())
    return emitError(loc)
           << "the encoding " << tensor->type.getEncoding()
           << " cannot be imported; use --tool to run the steps in IREE";
  ImplicitLocOpBuilder builder = prologue.getBuilder(loc);
  NamedAttribute mark(CgDialect::accessAttrName,
                      AccessAttr::get(builder.getContext(), access));
  if (failed(function.insertArgument(position, getDenseType(view.type),
                                     builder.getDictionaryAttr(mark), loc)))
    return failure();
  BlockArgument argument = function.getArgument(position);
  if (view.offset)
    BindingOp::create(builder, argument, view.set, view.binding, view.offset,
                      alignment, view.sizes);
  return argument;
}

bool BindingConverter::coversWhole(const TensorAccess &access, MemRefType type,
                                   ValueRange sizes) {
  auto size = sizes.begin();
  for (auto [extent, offset, length, stride] : llvm::zip(
           type.getShape(), access.offsets, access.sizes, access.strides)) {
    auto value = dyn_cast<Value>(length);
    bool isWhole =
        ShapedType::isStatic(extent)
            ? isConstantIntValue(length, extent)
            : value && size != sizes.end() && prologue.hoist(value) == *size;
    if (!isWhole || !isZeroInteger(offset) || !isOneInteger(stride))
      return false;
    size += ShapedType::isDynamic(extent);
  }
  return true;
}

LogicalResult BindingConverter::convertAccess(Operation *op, Value buffer,
                                              ValueRange bufferSizes) {
  TensorAccess access(op);
  auto type = cast<MemRefType>(buffer.getType());
  auto tensor = cast<RankedTensorType>(access.tensor.getType());
  size_t rank = access.offsets.size();
  if (tensor.getElementType() != type.getElementType() ||
      (rank && int64_t(rank) != type.getRank()) ||
      access.sizes.size() != rank || access.strides.size() != rank)
    return emitError(op->getLoc())
           << "this slice of " << tensor << " does not fit "
           << access.binding.getType();

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  bool hasOwnShape = succeeded(verifyCompatibleShape(tensor, type));
  bool isWhole = hasOwnShape && coversWhole(access, type, bufferSizes);
  if (!isWhole && rank && matchSliceShape(access.sizes, tensor.getShape())) {
    buffer = createSubview(builder, buffer, tensor.getShape(),
                           {access.offsets, access.sizes, access.strides});
  } else if (!isWhole) {
    if (tensor.getShape() != type.getShape() ||
        !llvm::all_of(access.offsets, isZeroInteger))
      return emitError(op->getLoc())
             << "the sizes of this slice are not those of " << tensor;
    emitWarning(op->getLoc())
        << "the sizes are not those of " << tensor
        << "; taking the whole binding, which has that type";
  }
  if (op->getNumResults())
    access.tensor.replaceAllUsesWith(loadTensor(builder, buffer, tensor));
  else
    storeTensor(builder, access.tensor, buffer);
  op->erase();
  return success();
}

LogicalResult BindingConverter::convertAccesses(Value dispatchTensor,
                                                Value buffer,
                                                ValueRange bufferSizes) {
  while (!dispatchTensor.use_empty()) {
    Operation *user = *dispatchTensor.user_begin();
    OpKind kind = getOpKind(user);
    if (kind == OpKind::TieShape) {
      user->replaceAllUsesWith(ValueRange(dispatchTensor));
      user->erase();
    } else if (kind != OpKind::TensorLoad && kind != OpKind::TensorStore) {
      return emitError(user->getLoc())
             << "'" << user->getName()
             << "' uses a dispatch tensor, as only loads and stores can";
    } else if (failed(convertAccess(user, buffer, bufferSizes))) {
      return failure();
    }
  }
  return success();
}

LogicalResult BindingConverter::convertSubspan(Operation *op) {
  FailureOr<View> view = describeSubspan(op);
  if (failed(view))
    return failure();
  Value result = op->getResult(0);
  auto *known = llvm::find_if(
      views, [&](const auto &entry) { return entry.first == *view; });
  if (known == views.end()) {
    FailureOr<BlockArgument> argument = addArgument(
        views.size(), *view, getAccess(result),
        getIntegerAttr(op, "alignment").value_or(leastAlignment), op->getLoc());
    if (failed(argument))
      return failure();
    known = &views.emplace_back(*view, *argument);
  }
  if (failed(isa<MemRefType>(view->type)
                 ? replaceMemrefSubspan(result, known->second)
                 : convertAccesses(result, known->second, view->sizes)))
    return failure();
  op->erase();
  return success();
}

/// Before there are subspans, each dispatch tensor is an argument. One whose
/// sizes nothing states has those of its data.
LogicalResult BindingConverter::convertArgument(BlockArgument argument) {
  View view;
  view.binding = argument.getArgNumber();
  view.type = argument.getType();
  if (FailureOr<SmallVector<Value>> sizes = hoistSizes(argument, {});
      succeeded(sizes)) {
    ImplicitLocOpBuilder builder = prologue.getBuilder(argument.getLoc());
    view.offset = arith::ConstantIndexOp::create(builder, 0);
    view.sizes = std::move(*sizes);
  }
  FailureOr<BlockArgument> buffer =
      addArgument(argument.getArgNumber(), view, getAccess(argument),
                  leastAlignment, argument.getLoc());
  if (failed(buffer) || failed(convertAccesses(argument, *buffer, view.sizes)))
    return failure();
  return function.eraseArgument(argument.getArgNumber());
}

/// A pass that gives a binding another type may leave the old subspan behind.
static void removeReplacedSubspans(func::FuncOp function) {
  auto getPlace = [](Operation *op) {
    Value offset = SubspanOperands(op).offset;
    return std::tuple(op->getAttr("set"), op->getAttr("binding"),
                      offset ? getAsOpFoldResult(offset)
                             : OpFoldResult(Builder(op).getIndexAttr(0)));
  };
  SmallVector<Operation *> subspans = findOps(function, OpKind::Subspan);
  SmallVector<std::tuple<Attribute, Attribute, OpFoldResult>> used;
  for (Operation *op : subspans)
    if (!op->use_empty() && op->hasAttr("binding"))
      used.push_back(getPlace(op));
  for (Operation *op : subspans)
    if (op->use_empty() && llvm::is_contained(used, getPlace(op)))
      op->erase();
}

LogicalResult BindingConverter::run() {
  for (BlockArgument argument : llvm::to_vector(function.getArguments()))
    if (getDispatchTensor(argument.getType()) &&
        failed(convertArgument(argument)))
      return failure();
  removeReplacedSubspans(function);
  for (Operation *op :
       findOps(function, {OpKind::Subspan, OpKind::StreamSubspan}))
    if (failed(convertSubspan(op)))
      return failure();
  for (BlockArgument argument : llvm::to_vector(function.getArguments()))
    if (isStreamBinding(argument.getType()) && argument.use_empty() &&
        failed(function.eraseArgument(argument.getArgNumber())))
      return failure();

  for (Operation *op :
       findOps(function, {OpKind::BufferLoad, OpKind::BufferStore})) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (op->getNumResults())
      op->replaceAllUsesWith(ValueRange(
          loadTensor(builder, op->getOperand(0), op->getResult(0).getType())));
    else
      storeTensor(builder, op->getOperand(0), op->getOperand(1));
    op->erase();
  }
  return success();
}

LogicalResult cg::convertBindings(func::FuncOp function, Prologue &prologue) {
  return BindingConverter(function, prologue).run();
}
