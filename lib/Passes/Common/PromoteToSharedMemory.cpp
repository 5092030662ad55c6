#include "cg/Passes/Common/Passes.h"

#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_PROMOTETOSHAREDMEMORYPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static void promoteOperands(vector::ContractionOp op, gpu::LaunchOp launch) {
  OpBuilder builder(op);
  Value zero = arith::ConstantIndexOp::create(builder, op.getLoc(), 0);
  // The writes stay together, so that one pair of barriers serves them all.
  Operation *firstRead = op;
  for (OpOperand *operand : {&op.getRhsMutable(), &op.getLhsMutable()}) {
    Value vector = operand->get();
    auto source = vector.getDefiningOp<vector::TransferReadOp>();
    if (source && isSharedMemory(source.getBase()))
      continue;
    auto type = cast<VectorType>(vector.getType());
    Location loc = vector.getLoc();
    Value buffer =
        createSharedBuffer(launch, loc, type.getShape(), type.getElementType());
    SmallVector<Value> origin(type.getRank(), zero);
    SmallVector<bool> inBounds(type.getRank(), true);
    builder.setInsertionPointAfterValue(zero);
    Value padding = arith::ConstantOp::create(
        builder, loc, builder.getZeroAttr(type.getElementType()));
    builder.setInsertionPoint(firstRead);
    vector::TransferWriteOp::create(builder, loc, vector, buffer, origin,
                                    ArrayRef<bool>(inBounds));
    firstRead = vector::TransferReadOp::create(
        builder, loc, type, buffer, origin, padding, ArrayRef<bool>(inBounds));
    operand->set(firstRead->getResult(0));
  }
}

namespace {
struct PromoteToSharedMemory final
    : cg::impl::PromoteToSharedMemoryPassBase<PromoteToSharedMemory> {
  void runOnOperation() override {
    for (auto op : collectKernelOps<vector::ContractionOp>(getOperation())) {
      auto launch = op->getParentOfType<gpu::LaunchOp>();
      if (getStrategy(launch) && hasOneThread(launch))
        promoteOperands(op, launch);
    }
  }
};
} // namespace
