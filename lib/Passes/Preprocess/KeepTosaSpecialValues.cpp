#include "Passes.h"

#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"

namespace cg {
#define GEN_PASS_DEF_KEEPTOSASPECIALVALUESPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool foldsToZeros(Value value) {
  while (isa_and_nonnull<tosa::CastOp, tosa::IdentityOp, tosa::ReshapeOp,
                         tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero());
}

static bool losesSpecialValues(Operation *op) {
  bool isAtRisk =
      isa<tosa::AddOp, tosa::MulOp, tosa::SubOp>(op)
          ? llvm::any_of(op->getOperands().take_front(2), foldsToZeros)
          : isa<tosa::ArgMaxOp, tosa::MaxPool2dOp, tosa::ReduceMaxOp,
                tosa::ReduceMinOp>(op);
  return isAtRisk && isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
}

namespace {
/// Upstream starts a maximum or a minimum from the last finite number.
struct StartAtInfinity final : RewriterBase::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    auto constant = dyn_cast<arith::ConstantFloatOp>(op);
    if (!constant)
      return;
    APFloat start = constant.value();
    if (start.isLargest() && APFloat::semanticsHasInf(start.getSemantics()))
      constant.setValueAttr(FloatAttr::get(
          constant.getType(),
          APFloat::getInf(start.getSemantics(), start.isNegative())));
  }
};

struct KeepTosaSpecialValues final
    : cg::impl::KeepTosaSpecialValuesPassBase<KeepTosaSpecialValues> {
  void runOnOperation() override {
    SmallVector<Operation *> ops = listOps(getOperation(), losesSpecialValues);
    if (ops.empty())
      return;
    DenseSet<Operation *> chosen(llvm::from_range, ops);
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal(
        [&](Operation *op) { return !chosen.contains(op); });
    TypeConverter converter;
    tosa::populateTosaTypeConversion(converter);
    RewritePatternSet patterns(&getContext());
    tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
    tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
    StartAtInfinity listener;
    ConversionConfig config;
    config.listener = &listener;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(
            applyPartialConversion(ops, target, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
