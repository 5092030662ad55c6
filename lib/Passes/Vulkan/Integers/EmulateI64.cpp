#include "Passes/Vulkan/Passes.h"

#include "Indices.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Vulkan/Scalarizer.h"
#include "Passes/Vulkan/Term.h"
#include "WideIntegers.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Transforms/WideIntEmulationConverter.h"

namespace cg {
#define GEN_PASS_DEF_EMULATEI64PASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Converts between a wide integer and its two halves, low half first.
static Value castHalves(OpBuilder &builder, Type type, ValueRange inputs,
                        Location loc) {
  if (isa<VectorType>(type))
    return vector::BitCastOp::create(
        builder, loc, type,
        vector::FromElementsOp::create(
            builder, loc, VectorType::get(1, inputs.front().getType()),
            inputs));
  return vector::ExtractOp::create(
      builder, loc,
      vector::BitCastOp::create(builder, loc, VectorType::get(1, type),
                                inputs.front()),
      0);
}

/// Upstream's shift by 0 shifts a half by its whole width, which is undefined.
static void guardShift(Operation *op) {
  expandOp(op, [&](const Terms &x) -> Terms {
    Term shifted = x[0].like(x[0].getBuilder().clone(*op)->getResult(0));
    return {shifted.unless(x[1].resize(32).equals(0), x[0])};
  });
}

static LogicalResult emulateWidth(Operation *root, unsigned width,
                                  const Target &target) {
  // A conversion to a float is expanded to a count of bits.
  for (int round = 0; round < 2; ++round)
    root->walk([&](Operation *op) { expandWideIntegerOp(op, target); });
  eraseDeadOps(root);

  unsigned half = width / 2;
  bool isNeeded = false;
  root->walk([&](Operation *op) {
    if (!needsEmulation(op, width, target) || isa<arith::ConstantOp>(op))
      return;
    isNeeded = true;
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
        !matchPattern(op->getOperand(1), m_NonZero()))
      guardShift(op);
  });
  if (!isNeeded)
    return success();

  arith::WideIntEmulationConverter converter(half);
  converter.addSourceMaterialization(castHalves);
  converter.addTargetMaterialization(castHalves);
  ConversionTarget legal(*root->getContext());
  legal.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !needsEmulation(op, width, target); });
  RewritePatternSet patterns(root->getContext());
  arith::populateArithWideIntEmulationPatterns(converter, patterns);
  if (failed(applyFullConversion(
          root, legal, std::move(patterns),
          {.foldingMode = DialectConversionFoldingMode::AfterPatterns}))) {
    emitRemark(root->getLoc())
        << target.arch << " computes an i" << width
        << " on pairs, and this op has no form on two i" << half;
    return failure();
  }
  scalarizeVectors(root);
  return success();
}

LogicalResult cg::emulateWideIntegers(Operation *root, const Target &target) {
  expandIndexOps(root);
  computeIndicesAsI64(root);
  if (target.hasWideTypes && failed(emulateWidth(root, 128, target)))
    return failure();
  return target.emulatesI64 ? emulateWidth(root, 64, target) : success();
}

namespace {
struct EmulateI64 final : cg::impl::EmulateI64PassBase<EmulateI64> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target || failed(emulateWideIntegers(getOperation(), *target)))
      signalPassFailure();
  }
};
} // namespace
