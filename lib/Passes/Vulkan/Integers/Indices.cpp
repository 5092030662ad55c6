#include "Indices.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace cg;

static unsigned getBits(Type type) {
  return ConstantIntRanges::getStorageBitwidth(type);
}

Value cg::castInteger(ImplicitLocOpBuilder &builder, Value value, Type type,
                      bool isSigned) {
  Operation *cast = value.getDefiningOp();
  if (isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp>(cast) &&
      cast->getOperand(0).getType() == type &&
      getBits(type) <= getBits(value.getType()))
    return cast->getOperand(0);
  if (value.getType() == type)
    return value;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return arith::ConstantOp::create(
        builder, builder.getIntegerAttr(
                     type, isSigned ? constant.sextOrTrunc(getBits(type))
                                    : constant.zextOrTrunc(getBits(type))));
  if (!type.isIndex() && !value.getType().isIndex())
    return convertScalarToDtype(builder, builder.getLoc(), value, type,
                                !isSigned);
  if (isSigned)
    return arith::IndexCastOp::create(builder, type, value);
  return arith::IndexCastUIOp::create(builder, type, value);
}

static Value convertIndexDialectOp(ImplicitLocOpBuilder &builder,
                                   Operation *op) {
  if (auto test = dyn_cast<index::CmpOp>(op))
    return arith::CmpIOp::create(
        builder, *arith::symbolizeCmpIPredicate(stringifyEnum(test.getPred())),
        test.getLhs(), test.getRhs());
  if (isa<index::SizeOfOp>(op))
    return arith::ConstantIndexOp::create(builder, 64);
  if (isa<index::ConstantOp, index::BoolConstantOp>(op))
    return arith::ConstantOp::create(builder,
                                     op->getAttrOfType<TypedAttr>("value"));
  if (isa<index::CastSOp, index::CastUOp>(op))
    return castInteger(builder, op->getOperand(0), op->getResult(0).getType(),
                       isa<index::CastSOp>(op));
  // Each of the others has its twin: `index.shrs` is `arith.shrsi`.
  return builder
      .create(
          op->getLoc(),
          builder.getStringAttr("arith." + op->getName().stripDialect() + "i"),
          op->getOperands(), op->getResultTypes())
      ->getResult(0);
}

/// Null if `op` stays.
static Value expandIndexOp(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (isa_and_present<index::IndexDialect>(op->getDialect()))
    return convertIndexDialectOp(builder, op);
  if (auto id = dyn_cast<gpu::GlobalIdOp>(op)) {
    Value block = gpu::BlockIdOp::create(builder, id.getDimension());
    Value start = arith::MulIOp::create(
        builder, block, gpu::BlockDimOp::create(builder, id.getDimension()));
    return arith::AddIOp::create(
        builder, start, gpu::ThreadIdOp::create(builder, id.getDimension()));
  }
  auto size = dyn_cast<memref::DimOp>(op);
  if (!size)
    return nullptr;
  auto view = size.getSource().getDefiningOp<memref::ReinterpretCastOp>();
  std::optional<int64_t> dim = size.getConstantIndex();
  if (!view || !dim || uint64_t(*dim) >= view.getMixedSizes().size())
    return nullptr;
  return getValueOrCreateConstantIndexOp(builder, op->getLoc(),
                                         view.getMixedSizes()[*dim]);
}

/// Each case becomes an `scf.if`, with the earlier ones in its other branch.
static void expandSwitch(scf::IndexSwitchOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Region &rest = op.getDefaultRegion();
  for (auto [value, region] :
       llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
    auto block = std::make_unique<Block>();
    builder.setInsertionPointToStart(block.get());
    Value isTaken =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, op.getArg(),
                              arith::ConstantIndexOp::create(builder, value));
    auto choice =
        scf::IfOp::create(builder, op.getResultTypes(), isTaken,
                          /*addThenBlock=*/false, /*addElseBlock=*/false);
    choice.getThenRegion().takeBody(region);
    choice.getElseRegion().takeBody(rest);
    scf::YieldOp::create(builder, choice.getResults());
    rest.push_back(block.release());
  }
  IRRewriter rewriter(op);
  Operation *yield = rest.front().getTerminator();
  rewriter.inlineBlockBefore(&rest.front(), op);
  rewriter.replaceOp(op, yield->getOperands());
  yield->erase();
}

void cg::expandIndexOps(Operation *root) {
  root->walk(expandSwitch);
  bool roundsQuotients = false;
  root->walk([&](Operation *op) {
    if (Value expanded = expandIndexOp(op)) {
      roundsQuotients |=
          isa<index::CeilDivSOp, index::CeilDivUOp, index::FloorDivSOp>(op);
      op->getResult(0).replaceAllUsesWith(expanded);
      op->erase();
    }
  });
  if (!roundsQuotients)
    return;
  RewritePatternSet patterns(root->getContext());
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  walkAndApplyPatterns(root, std::move(patterns));
}

static void castThroughI64(Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  Type integer = (source.getType().isIndex() ? result : source).getType();
  if (!integer.isInteger() || integer.isInteger(32) || integer.isInteger(64))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  bool isSigned = isa<arith::IndexCastOp>(op);
  Value wide = castInteger(builder, source, builder.getI64Type(), isSigned);
  result.replaceAllUsesWith(
      castInteger(builder, wide, result.getType(), isSigned));
  op->erase();
}

void cg::computeIndicesAsI64(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
      return castThroughI64(op);
    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            op->getDialect()) ||
        isa<arith::ConstantOp>(op))
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get().getType().isIndex())
        operand.set(castInteger(builder, operand.get(), builder.getI64Type()));
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      if (!result.getType().isIndex())
        continue;
      result.setType(builder.getI64Type());
      auto index =
          arith::IndexCastOp::create(builder, builder.getIndexType(), result);
      result.replaceAllUsesExcept(index, index);
    }
  });
}
