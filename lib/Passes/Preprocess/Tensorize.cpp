#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Overlaps.h"
#include "Passes/Plan/LoopRoles.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace cg {
#define GEN_PASS_DEF_TENSORIZEPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static void tensorize(linalg::GenericOp op) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  auto load = [&](Value operand) {
    return isa<MemRefType>(operand.getType())
               ? loadTensor(builder, loc, operand)
               : operand;
  };
  SmallVector<Value> inputs = llvm::map_to_vector(op.getInputs(), load);
  SmallVector<Value> inits = llvm::map_to_vector(op.getOutputs(), load);
  auto onTensors = linalg::GenericOp::create(
      builder, loc, TypeRange(ValueRange(inits)), inputs, inits,
      op.getIndexingMapsArray(), op.getIteratorTypesArray());
  onTensors.getRegion().takeBody(op.getRegion());
  for (auto [result, buffer] :
       llvm::zip(onTensors.getResults(), op.getOutputs()))
    storeTensor(builder, loc, result, buffer);
  op.erase();
}

/// Whether `op` means the same on tensors. It does not if it writes only part
/// of a buffer, or if one iteration may see what another wrote.
static bool hasValueSemantics(linalg::LinalgOp op, Overlaps &overlaps) {
  if (!op.hasPureBufferSemantics() || !isTileable(op))
    return false;
  for (Operation &nested : *op.getBlock())
    if (!isMemoryEffectFree(&nested))
      return false;
  for (OpOperand &init : op.getDpsInitsMutable())
    for (OpOperand &other : op->getOpOperands()) {
      if (&other == &init || !isa<MemRefType>(other.get().getType()) ||
          !overlaps.mayOverlap(init.get(), other.get()))
        continue;
      if (other.get() != init.get() || op.getNumReductionLoops() != 0 ||
          op.getMatchingIndexingMap(&other) != op.getMatchingIndexingMap(&init))
        return false;
    }
  return true;
}

/// A fill is in order with the kernels around it, so its token says nothing.
static void rewriteAsFill(RewriterBase &rewriter, gpu::MemsetOp op) {
  rewriter.setInsertionPoint(op);
  linalg::FillOp::create(rewriter, op.getLoc(), op.getValue(), op.getDst());
  rewriter.replaceOpWithNewOp<gpu::WaitOp>(op, op->getResultTypes(),
                                           op.getAsyncDependencies());
}

namespace {
struct Tensorize final : cg::impl::TensorizePassBase<Tensorize> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](gpu::MemsetOp op) { rewriteAsFill(rewriter, op); });
    Overlaps overlaps;
    for (auto op : llvm::to_vector(getOperation().getOps<linalg::LinalgOp>())) {
      if (!hasValueSemantics(op, overlaps))
        continue;
      rewriter.setInsertionPoint(op);
      FailureOr<linalg::GenericOp> generic =
          isa<linalg::GenericOp>(op) ? cast<linalg::GenericOp>(op)
                                     : linalg::generalizeNamedOp(rewriter, op);
      if (succeeded(generic))
        tensorize(*generic);
    }
  }
};
} // namespace
