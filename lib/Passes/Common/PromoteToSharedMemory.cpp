#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_PROMOTETOSHAREDMEMORYPASS
#include "Passes/Common/Passes.h.inc"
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
  SmallVector<OpOperand *> operands;
  SmallVector<std::pair<Value, Location>> vectors;
  for (OpOperand *operand : {&op.getLhsMutable(), &op.getRhsMutable()}) {
    auto source = operand->get().getDefiningOp<vector::TransferReadOp>();
    if (source && isSharedMemory(source.getBase()))
      continue;
    operands.push_back(operand);
    vectors.emplace_back(operand->get(), locateOperand(operand->get()));
  }
  if (operands.empty())
    return;
  OpBuilder builder(op);
  for (auto [operand, vector] : llvm::zip_equal(
           operands, passThroughSharedMemory(builder, launch, vectors)))
    operand->set(vector);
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
