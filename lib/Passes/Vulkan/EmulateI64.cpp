#include "cg/Passes/Vulkan/Passes.h"

#include "cg/Dialect/Targets.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Transforms/WideIntEmulationConverter.h"

namespace cg {
#define GEN_PASS_DEF_EMULATEI64PASS
#include "cg/Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Converts between an i64 and its two halves, low half first.
static Value castHalves(OpBuilder &builder, Type type, ValueRange inputs,
                        Location loc) {
  if (isa<VectorType>(type))
    return vector::BitCastOp::create(
        builder, loc, type,
        vector::FromElementsOp::create(
            builder, loc, VectorType::get(1, builder.getI64Type()), inputs));
  return vector::ExtractOp::create(
      builder, loc,
      vector::BitCastOp::create(builder, loc, VectorType::get(1, type),
                                inputs.front()),
      0);
}

/// Upstream extends an index by its bit 31 only if it goes through i32.
static void narrowIndexCast(Operation *op) {
  if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) ||
      !op->getResult(0).getType().isInteger(64))
    return;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  result.setType(builder.getI32Type());
  Value wide =
      convertScalarToDtype(builder, op->getLoc(), result, builder.getI64Type(),
                           isa<arith::IndexCastUIOp>(op));
  result.replaceAllUsesExcept(wide, wide.getDefiningOp());
}

/// Upstream's shift by 0 shifts a half by 32, which is undefined.
static void guardShift(Operation *op) {
  if (!isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) ||
      !op->getResult(0).getType().isInteger(64))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
  builder.setInsertionPointAfter(op);
  Value amount =
      arith::TruncIOp::create(builder, builder.getI32Type(), op->getOperand(1));
  Value isZero =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, amount,
                            arith::ConstantIntOp::create(builder, 0, 32));
  auto guarded = arith::SelectOp::create(builder, isZero, op->getOperand(0),
                                         op->getResult(0));
  op->getResult(0).replaceAllUsesExcept(guarded, guarded);
}

static bool computesInI64(Operation *op) {
  auto isWide = [](Type type) { return type.isInteger(64); };
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         !isa<arith::SelectOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isWide) ||
          llvm::any_of(op->getResultTypes(), isWide));
}

namespace {
struct EmulateI64 final : cg::impl::EmulateI64PassBase<EmulateI64> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    auto isFound = [](Operation *op) {
      return WalkResult(failure(computesInI64(op)));
    };
    if (target->hasWideTypes || !getOperation()->walk(isFound).wasInterrupted())
      return markAllAnalysesPreserved();
    getOperation()->walk(narrowIndexCast);
    getOperation()->walk(guardShift);

    arith::WideIntEmulationConverter converter(32);
    converter.addSourceMaterialization(castHalves);
    converter.addTargetMaterialization(castHalves);
    ConversionTarget legal(getContext());
    legal.markUnknownOpDynamicallyLegal(
        [](Operation *op) { return !computesInI64(op); });
    RewritePatternSet patterns(&getContext());
    arith::populateArithWideIntEmulationPatterns(converter, patterns);
    if (failed(applyFullConversion(
            getOperation(), legal, std::move(patterns),
            {.foldingMode = DialectConversionFoldingMode::AfterPatterns}))) {
      emitRemark(getOperation().getLoc())
          << target->arch << " has no i64, and this op has no form on two i32";
      signalPassFailure();
    }
  }
};
} // namespace
