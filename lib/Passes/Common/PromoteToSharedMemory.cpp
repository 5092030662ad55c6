#include "cg/Passes/Common/Passes.h"

#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_PROMOTETOSHAREDMEMORYPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// A cast in the body of a named op has no location, but what it reads has.
static Location locateOperand(Value vector) {
  Operation *op = vector.getDefiningOp();
  return isa_and_nonnull<CastOpInterface>(op) ? op->getOperand(0).getLoc()
                                              : vector.getLoc();
}

static void promoteOperands(vector::ContractionOp op, gpu::LaunchOp launch) {
  OpBuilder builder(op);
  Value zero = arith::ConstantIndexOp::create(builder, op.getLoc(), 0);
  SmallVector<std::pair<OpOperand *, vector::TransferWriteOp>> staged;
  // The writes stay together, so that one pair of barriers serves them all.
  for (OpOperand *operand : {&op.getLhsMutable(), &op.getRhsMutable()}) {
    Value vector = operand->get();
    auto source = vector.getDefiningOp<vector::TransferReadOp>();
    if (source && isSharedMemory(source.getBase()))
      continue;
    auto type = cast<VectorType>(vector.getType());
    Value buffer = createSharedBuffer(launch, locateOperand(vector),
                                      type.getShape(), type.getElementType());
    auto write = vector::TransferWriteOp::create(
        builder, vector.getLoc(), vector, buffer,
        SmallVector<Value>(type.getRank(), zero),
        ArrayRef<bool>(SmallVector<bool>(type.getRank(), true)));
    staged.emplace_back(operand, write);
  }
  for (auto [operand, write] : staged) {
    VectorType type = write.getVectorType();
    Value padding = arith::ConstantOp::create(
        builder, op.getLoc(), builder.getZeroAttr(type.getElementType()));
    operand->set(vector::TransferReadOp::create(
        builder, write.getLoc(), type, write.getBase(), write.getIndices(),
        padding, ArrayRef<bool>(write.getInBoundsValues())));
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
