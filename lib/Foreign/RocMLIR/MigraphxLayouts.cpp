// Ops of migraphx work on logical indices, so layouts are applied only to the
// arguments and results of a function.

#include "Rocmlir.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace cg;

RankedTensorType cg::getLogicalType(Type type) {
  auto shaped = dyn_cast<MigraphxType>(type);
  return shaped ? shaped.getLogicalType() : dyn_cast<RankedTensorType>(type);
}

/// The elements of the whole array that `type` may be a slice of, with the rest
/// of its last row. That is what rocMLIR's kernels take. 0 if there is no such
/// array, since some stride is no multiple of the next.
static int64_t getUnslicedSize(Dims sizes, Dims strides) {
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    if (stride != 0)
      axes.emplace_back(stride, size);
  llvm::sort(axes);
  int64_t inner = 1, whole = 1;
  for (auto [stride, size] : axes) {
    if (axes.front().first != 1 || stride % inner != 0 || stride < whole ||
        llvm::MulOverflow(stride, size, whole))
      return 0;
    inner = stride;
  }
  return whole;
}

namespace {
struct BufferLayout {
  explicit BufferLayout(MigraphxType type)
      : sizes(type.getLogicalType().getShape()), strides(type.getStrides()) {
    for (auto [axis, size, stride] : llvm::enumerate(sizes, strides)) {
      span += (size - 1) * stride;
      if (size != 1 && stride != 0)
        order.push_back(axis);
    }
    llvm::sort(order, [&](int64_t a, int64_t b) {
      return std::pair(-strides[a], a) < std::pair(-strides[b], b);
    });
    int64_t reach = 1;
    for (int64_t axis : llvm::reverse(order)) {
      isDense &= strides[axis] == reach;
      overlaps |= strides[axis] < reach;
      reach += (sizes[axis] - 1) * strides[axis];
    }
    for (int64_t axis : order)
      storedShape.push_back(sizes[axis]);
    span = std::max(span, getUnslicedSize(sizes, strides));
    isDense &= span == reach;
  }

  Dims sizes, strides;
  /// The axes that move through the buffer, outermost first, and their sizes.
  SmallVector<int64_t> order, storedShape;
  int64_t span = 1;
  bool isDense = true, overlaps = false;
};
} // namespace

static Value fromBuffer(TensorBuilder &builder, Value flat,
                        const BufferLayout &layout) {
  size_t rank = layout.sizes.size();
  SmallVector<AffineExpr> indices;
  AffineExpr position = builder.getAffineConstantExpr(0);
  for (int64_t axis : layout.order) {
    indices.push_back(builder.getAffineDimExpr(axis));
    position = position + indices.back() * layout.strides[axis];
  }
  // A loop that indexes a tensor directly has to cover all of it.
  if (!layout.isDense && isa<AffineDimExpr>(position))
    flat = tensor::ExtractSliceOp::create(
        builder, flat, OpFoldResult(builder.getIndexAttr(0)),
        OpFoldResult(builder.getIndexAttr(layout.storedShape.front())),
        OpFoldResult(builder.getIndexAttr(1)));
  if (!layout.isDense)
    return builder.createGather(flat, layout.sizes,
                                builder.getMap(rank, position));
  if (llvm::is_sorted(layout.order) &&
      layout.span == llvm::product_of(layout.sizes))
    return builder.createReshape(flat, layout.sizes);
  return builder.createGather(builder.createReshape(flat, layout.storedShape),
                              layout.sizes, builder.getMap(rank, indices));
}

/// Of a broadcast axis the first element is stored, and a gap holds 0.
static Value toBuffer(TensorBuilder &builder, Value logical,
                      const BufferLayout &layout) {
  SmallVector<AffineExpr> indices(layout.sizes.size(),
                                  builder.getAffineConstantExpr(0));
  if (llvm::is_sorted(layout.order) && layout.isDense &&
      layout.span == llvm::product_of(layout.sizes))
    return builder.createReshape(logical, layout.span);
  if (layout.isDense) {
    for (auto [loop, axis] : llvm::enumerate(layout.order))
      indices[axis] = builder.getAffineDimExpr(loop);
    Value stored =
        builder.createGather(logical, layout.storedShape,
                             builder.getMap(layout.order.size(), indices));
    return builder.createReshape(stored, layout.span);
  }
  AffineExpr rest = builder.getAffineDimExpr(0);
  for (int64_t axis : layout.order) {
    indices[axis] = rest.floorDiv(layout.strides[axis]);
    rest = rest % layout.strides[axis];
  }
  // A remainder pushes the index out of bounds.
  int64_t innermost = layout.order.empty() ? 0 : layout.order.back();
  indices[innermost] = indices[innermost] + rest * layout.sizes[innermost];
  return builder.createCheckedGather(logical, layout.span,
                                     builder.getMap(1, indices));
}

static Type getBoundaryType(Type type) {
  RankedTensorType logical = getLogicalType(type);
  if (!logical)
    return type;
  logical = logical.clone(getSignless(logical.getElementType()));
  auto shaped = dyn_cast<MigraphxType>(type);
  return shaped ? logical.clone({BufferLayout(shaped).span}) : logical;
}

static Attribute getLayoutAttr(MigraphxType type) {
  RankedTensorType logical = type.getLogicalType();
  return TypeAttr::get(MemRefType::get(
      logical.getShape(), logical.getElementType(),
      StridedLayoutAttr::get(type.getContext(), 0, type.getStrides())));
}

static LogicalResult convertReturn(func::FuncOp function, func::ReturnOp exit,
                                   const IRMapping &logical) {
  TensorBuilder builder(exit.getLoc(), exit);
  for (auto [index, operand, type] :
       llvm::enumerate(exit->getOpOperands(), function.getResultTypes())) {
    operand.set(logical.lookupOrDefault(operand.get()));
    auto shaped = dyn_cast<MigraphxType>(type);
    if (!shaped)
      continue;
    BufferLayout layout(shaped);
    if (layout.overlaps)
      return emitError(exit.getLoc())
             << "the elements of the result " << type << " overlap";
    if (!isa<RankedTensorType>(operand.get().getType()))
      return emitError(exit.getLoc(),
                       "only migraphx ops can give a !migraphx.shaped");
    operand.set(toBuffer(builder, operand.get(), layout));
    function.setResultAttr(index, CgDialect::layoutAttrName,
                           getLayoutAttr(shaped));
  }
  return success();
}

LogicalResult cg::convertMigraphx(func::FuncOp function) {
  SmallVector<Operation *> ops =
      findOps(function, {OpKind::Migraphx, OpKind::MigraphxLiteral});
  if (ops.empty() &&
      llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<MigraphxType>))
    return success();

  // The old ops keep their types, which tell the signedness, until the end.
  IRMapping logical;
  Block &entry = function.front();
  size_t count = entry.getNumArguments();
  TensorBuilder builder(function.getLoc(), &entry, entry.begin());
  for (size_t i = 0; i < count; ++i) {
    BlockArgument old = entry.getArgument(i);
    Value value =
        entry.addArgument(getBoundaryType(old.getType()), old.getLoc());
    if (auto shaped = dyn_cast<MigraphxType>(old.getType())) {
      value = fromBuffer(builder, value, BufferLayout(shaped));
      function.setArgAttr(i, CgDialect::layoutAttrName, getLayoutAttr(shaped));
    }
    logical.map(old, value);
  }
  for (Operation *op : ops) {
    TensorBuilder here(op->getLoc(), op);
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value v) { return logical.lookupOrDefault(v); });
    if (!llvm::all_of(ValueRange(operands).getTypes(),
                      llvm::IsaPred<RankedTensorType>))
      return emitError(op->getLoc())
             << "cannot import the operands of '" << op->getName() << "'";
    FailureOr<Value> result = convertMigraphxOp(here, op, operands);
    if (failed(result))
      return failure();
    logical.map(op->getResult(0), *result);
  }
  for (Block &block : function)
    if (auto exit = dyn_cast<func::ReturnOp>(block.back());
        exit && failed(convertReturn(function, exit, logical)))
      return failure();

  for (auto [old, value] : logical.getValueMap())
    Value(old).replaceAllUsesWith(value);
  for (Operation *op : ops)
    op->erase();
  entry.eraseArguments(0, count);
  function.setFunctionType(builder.getFunctionType(
      entry.getArgumentTypes(),
      llvm::map_to_vector(function.getResultTypes(), getBoundaryType)));
  return success();
}
