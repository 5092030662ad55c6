#include "Expansions.h"

#include "cg/Analysis/Memory.h"
#include "cg/Dialect/Targets.h"

using namespace mlir;
using namespace cg;
using enum arith::AtomicRMWKind;

static Value createAtomicLoop(OpBuilder builder, memref::AtomicRMWOp op) {
  auto loop = memref::GenericAtomicRMWOp::create(
      builder, op.getLoc(), op.getMemref(), op.getIndices());
  builder.setInsertionPointToEnd(&loop.getAtomicBody().front());
  Value next = op.getValue();
  if (op.getKind() != assign)
    next = arith::getReductionOp(op.getKind(), builder, op.getLoc(),
                                 loop.getCurrentValue(), next);
  memref::AtomicYieldOp::create(builder, op.getLoc(), next);
  return loop;
}

/// PTX's `atom.add.f32` flushes subnormals in global memory. That changes no
/// sum with a term so large that a subnormal is under half its last place.
static Value addKeepingSubnormals(memref::AtomicRMWOp op) {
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
  return branch.getResult(0);
}

void cg::expandAtomics(Operation *root) {
  root->walk([](memref::AtomicRMWOp op) {
    const Target *target = findTargetOf(op);
    Type type = op.getType();
    if (op.getKind() == mulf || op.getKind() == muli ||
        (isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 8))
      op.replaceAllUsesWith(createAtomicLoop(OpBuilder(op), op));
    else if (op.getKind() == addf && type.isF32() && target &&
             target->api == Api::Cuda && !isSharedMemory(op.getMemref()))
      op.replaceAllUsesWith(addKeepingSubnormals(op));
    else
      return;
    op.erase();
  });
}
