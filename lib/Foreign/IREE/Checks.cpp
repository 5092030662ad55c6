// IREE's functions, and the ops of its self-checking tests.

#include "Dialect/CgDialect.h"
#include "Iree.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace cg;

void cg::convertFunctions(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  for (Operation *op :
       findOps(module, {OpKind::Func, OpKind::Call, OpKind::Return})) {
    OpKind kind = getOpKind(op);
    OperationState state(
        op->getLoc(),
        kind == OpKind::Func   ? func::FuncOp::getOperationName()
        : kind == OpKind::Call ? func::CallOp::getOperationName()
                               : func::ReturnOp::getOperationName(),
        op->getOperands(), op->getResultTypes(), op->getAttrs());
    if (op->getAttr("sym_visibility") == rewriter.getStringAttr("public"))
      state.attributes.erase("sym_visibility");
    for (Region &body : op->getRegions())
      state.addRegion()->takeBody(body);
    rewriter.setInsertionPoint(op);
    rewriter.replaceOp(op, rewriter.create(state));
  }
}

static LogicalResult convertCheck(ImplicitLocOpBuilder &builder,
                                  Operation *op) {
  StringRef name = op->getName().getStringRef();
  Value actual = op->getOperand(0), expected = op->getOperands().back();
  if (auto value = op->getAttrOfType<TypedAttr>("value")) {
    expected = arith::ConstantOp::create(builder, value);
  } else if (op->getNumOperands() == 1) {
    auto shaped = dyn_cast<ShapedType>(actual.getType());
    if (shaped && !shaped.hasStaticShape())
      return emitError(op->getLoc()) << "'" << name << "' needs a static shape";
    Value zero = arith::ConstantOp::create(
        builder, builder.getZeroAttr(actual.getType()));
    if (name.ends_with("true"))
      actual = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, actual,
                                     zero);
    expected = name.ends_with("true")
                   ? arith::ConstantOp::create(
                         builder, builder.getOneAttr(actual.getType()))
                   : zero;
  }
  // IREE holds its bounds as f32.
  auto getBound = [&](StringRef key, double fallback) {
    auto given = op->getAttrOfType<FloatAttr>(key);
    return name.contains("almost")
               ? builder.getF64FloatAttr(
                     float(given ? given.getValueAsDouble() : fallback))
               : FloatAttr();
  };
  CheckOp::create(builder, actual, expected, getBound("atol", 1e-4),
                  getBound("rtol", 0));
  return success();
}

LogicalResult cg::convertChecks(ModuleOp module) {
  for (Operation *op : findOps(
           module, {OpKind::OpaqueConstant, OpKind::Barrier, OpKind::Check})) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    SmallVector<Value> hidden = op->getOperands();
    if (getOpKind(op) == OpKind::OpaqueConstant)
      hidden = {builder.createOrFold<tensor::CastOp>(
          op->getResult(0).getType(),
          arith::ConstantOp::create(builder,
                                    op->getAttrOfType<TypedAttr>("value")))};
    if (getOpKind(op) == OpKind::Check && failed(convertCheck(builder, op)))
      return failure();
    for (auto [result, value] : llvm::zip(op->getResults(), hidden))
      result.replaceAllUsesWith(OpaqueOp::create(builder, value));
    op->erase();
  }
  return success();
}
