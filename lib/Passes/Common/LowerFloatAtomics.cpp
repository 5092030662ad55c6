#include "Passes.h"

#include "Analysis/Memory.h"
#include "Dialect/Targets.h"
#include "Expansions.h"

namespace cg {
#define GEN_PASS_DEF_LOWERFLOATATOMICSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// PTX's `atom.add.f32` flushes subnormals in global memory. That changes no
/// sum with a term so large that a subnormal is under half its last place.
static void keepSubnormals(memref::AtomicRMWOp op) {
  const Target *target = findTargetOf(op);
  if (op.getKind() != arith::AtomicRMWKind::addf || !op.getType().isF32() ||
      !target || target->api != Api::Cuda || isSharedMemory(op.getMemref()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value isTiny = arith::CmpFOp::create(
      builder, arith::CmpFPredicate::OLT,
      math::AbsFOp::create(builder, op.getValue()),
      arith::ConstantOp::create(builder, builder.getF32FloatAttr(0x1p-101F)));
  auto branch = scf::IfOp::create(
      builder, isTiny,
      [&](OpBuilder &inside, Location loc) {
        scf::YieldOp::create(inside, loc, createAtomicLoop(inside, op));
      },
      [&](OpBuilder &inside, Location loc) {
        scf::YieldOp::create(inside, loc, inside.clone(*op)->getResults());
      });
  op.replaceAllUsesWith(branch.getResult(0));
  op.erase();
}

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
  void runOnOperation() override {
    getOperation()->walk(keepSubnormals);
    getOperation()->walk(updateAsBits);
  }
};
} // namespace
