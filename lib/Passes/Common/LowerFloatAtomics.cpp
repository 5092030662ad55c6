#include "cg/Passes/Common/Passes.h"

namespace cg {
#define GEN_PASS_DEF_LOWERFLOATATOMICSPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static void updateAsBits(memref::GenericAtomicRMWOp op) {
  auto real = dyn_cast<FloatType>(op.getType());
  if (!real)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Type bits = builder.getIntegerType(real.getWidth());
  // Both buffers convert to one LLVM type, which leaves nothing of this cast.
  auto buffer = UnrealizedConversionCastOp::create(
      builder, op.getMemref().getType().clone(bits), op.getMemref());
  op.getMemrefMutable().set(buffer.getResult(0));
  auto retype = [&](Value value) {
    builder.setInsertionPointAfterValue(value);
    auto asReal = arith::BitcastOp::create(builder, real, value);
    value.replaceAllUsesExcept(asReal, asReal);
    value.setType(bits);
  };
  retype(op.getCurrentValue());
  retype(op.getResult());
  Operation *yield = op.getAtomicBody().front().getTerminator();
  builder.setInsertionPoint(yield);
  yield->setOperand(
      0, arith::BitcastOp::create(builder, bits, yield->getOperand(0)));
}

namespace {
struct LowerFloatAtomics final
    : cg::impl::LowerFloatAtomicsPassBase<LowerFloatAtomics> {
  void runOnOperation() override { getOperation()->walk(updateAsBits); }
};
} // namespace
