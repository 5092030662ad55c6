#include "Expansions.h"

using namespace mlir;
using namespace cg;
using enum arith::AtomicRMWKind;

Value cg::createAtomicLoop(OpBuilder builder, memref::AtomicRMWOp op) {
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

void cg::expandAtomics(Operation *root) {
  root->walk([](memref::AtomicRMWOp op) {
    Type type = op.getType();
    if (op.getKind() == mulf || op.getKind() == muli ||
        (isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 8)) {
      op.replaceAllUsesWith(createAtomicLoop(OpBuilder(op), op));
      op.erase();
    }
  });
}
