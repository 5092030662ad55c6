#include "Passes.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDATOMICSPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static void expandAtomic(memref::AtomicRMWOp op) {
  if (op.getType().isInteger(32) && op.getKind() != arith::AtomicRMWKind::muli)
    return;
  OpBuilder builder(op);
  auto generic = memref::GenericAtomicRMWOp::create(
      builder, op.getLoc(), op.getMemref(), op.getIndices());
  builder.setInsertionPointToEnd(&generic.getAtomicBody().front());
  Value next = op.getValue();
  if (op.getKind() != arith::AtomicRMWKind::assign)
    next = arith::getReductionOp(op.getKind(), builder, op.getLoc(),
                                 generic.getCurrentValue(), next);
  memref::AtomicYieldOp::create(builder, op.getLoc(), next);
  op.replaceAllUsesWith(generic.getResult());
  op.erase();
}

namespace {
struct ExpandAtomics final : cg::impl::ExpandAtomicsPassBase<ExpandAtomics> {
  void runOnOperation() override { getOperation()->walk(expandAtomic); }
};
} // namespace
