// A function with rock ops is straight-line code on buffers and views of them.
// It is replayed on tensors, keeping the present contents of each buffer.

#include "Foreign/Slices.h"
#include "Rocmlir.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace cg;

namespace {
class RockConverter {
public:
  explicit RockConverter(func::FuncOp function)
      : function(function), builder(function.getLoc(), function.getContext()) {}

  LogicalResult run();

private:
  LogicalResult convert(Operation *op);
  LogicalResult convertGemm(Operation *op);
  void convertLinalg(linalg::LinalgOp op);
  Value read(Value value);
  void write(Value buffer, Value tensor);

  func::FuncOp function;
  TensorBuilder builder;
  /// Of the buffers that are no views.
  DenseMap<Value, Value> contents;
  llvm::SetVector<Value> written;
};
} // namespace

static const TransformMap &getTransform(Operation *op) {
  return op->getAttrOfType<TransformMapAttr>("transform").getValue();
}

static bool isBufferView(Operation *op) {
  return op && (getOpKind(op) == OpKind::RockTransform ||
                isa<memref::CollapseShapeOp, memref::ExpandShapeOp>(op));
}

Value RockConverter::read(Value value) {
  if (!isa<MemRefType>(value.getType()))
    return value;
  SmallVector<Operation *> views;
  for (; isBufferView(value.getDefiningOp());
       value = views.back()->getOperand(0))
    views.push_back(value.getDefiningOp());
  auto type = dyn_cast<MemRefType>(value.getType());
  Value tensor = type ? contents.lookup(value) : value;
  if (!tensor)
    tensor = contents[value] =
        value.getDefiningOp<memref::AllocOp>()
            ? builder.createEmpty(type.getShape(), type.getElementType())
            : loadTensor(builder, value,
                         memref::getTensorTypeFromMemRefType(type));
  for (Operation *view : llvm::reverse(views))
    tensor =
        getOpKind(view) == OpKind::RockTransform
            ? readThrough(builder, getTransform(view), tensor)
            : builder.createReshape(
                  tensor,
                  cast<ShapedType>(view->getResult(0).getType()).getShape());
  return tensor;
}

void RockConverter::write(Value buffer, Value tensor) {
  for (Operation *view; isBufferView(view = buffer.getDefiningOp());) {
    buffer = view->getOperand(0);
    tensor = getOpKind(view) == OpKind::RockTransform
                 ? writeThrough(builder, getTransform(view), tensor,
                                [&] { return read(buffer); })
                 : builder.createReshape(tensor, getShape(buffer));
  }
  contents[buffer] = tensor;
  written.insert(buffer);
}

/// The store method as it is written in either form of the op.
static StringRef getStoreMethod(Operation *op) {
  if (auto opaque = op->getAttrOfType<OpaqueAttr>("storeMethod"))
    return opaque.getAttrData().rsplit(' ').second.rtrim('>');
  auto word = op->getAttrOfType<StringAttr>("storeMethod");
  return word ? word.getValue() : "set";
}

LogicalResult RockConverter::convertGemm(Operation *op) {
  Value target = op->getOperand(2);
  Dims shape = getShape(target);
  size_t rank = shape.size();
  StringRef method = getStoreMethod(op);
  if (!llvm::is_contained({"set", "atomic_add", "atomic_max"}, method))
    return emitError(op->getLoc()) << "unknown store method '" << method << "'";
  if (rank < 2 || rank > 3 ||
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return getShape(operand).size() != rank ||
               !getElementTypeOrSelf(operand).isIntOrFloat();
      }))
    return emitError(op->getLoc(), "the operands of a gemm are matrices of "
                                   "numbers, or all have a group too");

  AffineExpr m = builder.getAffineDimExpr(rank - 2),
             n = builder.getAffineDimExpr(rank - 1),
             k = builder.getAffineDimExpr(rank);
  auto getMap = [&](StringRef transposed, AffineExpr row, AffineExpr column) {
    if (op->hasAttr(transposed))
      std::swap(row, column);
    return builder.getMap(
        rank + 1,
        ArrayRef({builder.getAffineDimExpr(0), row, column}).take_back(rank));
  };
  Type element = getElementTypeOrSelf(target);
  Value lhs = read(op->getOperand(0)), rhs = read(op->getOperand(1));
  Value product = builder.createContraction(lhs, rhs, shape, element,
                                            {getMap("aTransposed", m, k),
                                             getMap("bTransposed", k, n),
                                             getMap("cTransposed", m, n)});
  if (method != "set")
    product = builder.createElementwise(
        {read(target), product}, shape, element, [&](ValueRange x) {
          return method == "atomic_add" ? builder.add(x[0], x[1])
                                        : builder.max(x[0], x[1]);
        });
  if (op->getNumResults())
    op->getResult(0).replaceAllUsesWith(product);
  else
    write(target, product);
  return success();
}

void RockConverter::convertLinalg(linalg::LinalgOp op) {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    bool isOverwritten =
        op.isDpsInit(&operand) && !op.payloadUsesValueFromOperand(&operand) &&
        op.getMatchingIndexingMap(&operand).isProjectedPermutation();
    operands.push_back(
        isOverwritten
            ? builder.createEmpty(getShape(value), getElementTypeOrSelf(value))
            : read(value));
  }
  Operation *onTensors = clone(
      builder, op,
      ValueRange(operands).take_back(op.getNumDpsInits()).getTypes(), operands);
  for (auto [buffer, result] :
       llvm::zip(op.getDpsInits(), onTensors->getResults()))
    write(buffer, result);
}

/// Leaves `op` without uses, unless it is a buffer or a view.
LogicalResult RockConverter::convert(Operation *op) {
  auto isBuffer = [](Type type) { return isa<BaseMemRefType>(type); };
  auto isStatic = [&](Type type) {
    return !isBuffer(type) || cast<ShapedType>(type).hasStaticShape();
  };
  if (!llvm::all_of(op->getOperandTypes(), isStatic) ||
      !llvm::all_of(op->getResultTypes(), isStatic))
    return emitError(op->getLoc(),
                     "a function with rock ops needs static shapes");
  if (getOpKind(op) == OpKind::RockGemm)
    return convertGemm(op);
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (linalgOp && linalgOp.hasPureBufferSemantics())
    convertLinalg(linalgOp);
  else if (auto copy = dyn_cast<memref::CopyOp>(op))
    write(copy.getTarget(), read(copy.getSource()));
  else if (getOpKind(op) == OpKind::RockTransform &&
           !isBuffer(op->getResult(0).getType()))
    op->getResult(0).replaceAllUsesWith(
        readThrough(builder, getTransform(op), op->getOperand(0)));
  else if (!isBufferView(op) && !isa<memref::AllocOp, memref::DeallocOp>(op))
    return emitError(op->getLoc())
           << "cannot import '" << op->getName() << "' on a buffer beside rock "
           << "ops; use --tool to run the steps in rocMLIR";
  return success();
}

LogicalResult RockConverter::run() {
  SmallVector<Operation *> converted;
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    bool touchesBuffers = anyOp(&op, [](Operation *nested) {
      return llvm::any_of(nested->getOperandTypes(),
                          llvm::IsaPred<BaseMemRefType>);
    });
    if (!touchesBuffers && !isa<memref::AllocOp>(op) &&
        !llvm::is_contained({OpKind::RockGemm, OpKind::RockTransform},
                            getOpKind(&op)))
      continue;
    builder.setLoc(op.getLoc());
    builder.setInsertionPoint(&op);
    if (failed(convert(&op)))
      return failure();
    converted.push_back(&op);
  }
  builder.setInsertionPoint(function.front().getTerminator());
  for (Value buffer : written)
    if (!buffer.getDefiningOp<memref::AllocOp>())
      storeTensor(builder, contents[buffer], buffer);
  for (Operation *op : llvm::reverse(converted)) {
    op->erase();
  }
  return success();
}

LogicalResult cg::convertRock(func::FuncOp function) {
  if (findOps(function, {OpKind::RockGemm, OpKind::RockTransform}).empty())
    return success();
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(),
                     "a function with rock ops cannot have branches");
  return RockConverter(function).run();
}
