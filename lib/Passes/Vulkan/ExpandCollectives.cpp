#include "cg/Passes/Vulkan/Passes.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDCOLLECTIVESPASS
#include "cg/Passes/Vulkan/Passes.h.inc"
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

static Value combineAs(gpu::AllReduceOp op, OpBuilder &builder, Value first,
                       Value second) {
  if (std::optional<gpu::AllReduceOperation> kind = op.getOp())
    return vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(*kind), first, second);
  Block &body = op.getBody().front();
  IRMapping values;
  values.map(body.getArguments(), ValueRange{first, second});
  for (Operation &inner : body.without_terminator())
    builder.clone(inner, values);
  return values.lookupOrDefault(body.getTerminator()->getOperand(0));
}

/// Each thread publishes its value and then combines all of them, which holds
/// at any subgroup size.
static LogicalResult expandAllReduce(gpu::AllReduceOp op) {
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  std::optional<ArrayRef<int32_t>> sizes =
      kernel ? kernel.getKnownBlockSize() : std::nullopt;
  if (!sizes || op.getBody().getBlocks().size() > 1)
    return op.emitOpError(
        "needs a constant workgroup size, and a body of one block");
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  builder.setInsertionPointToStart(&kernel.front());
  int64_t count = llvm::product_of(*sizes);
  Value values = memref::AllocOp::create(
      builder, MemRefType::get(count, op.getType(), AffineMap(),
                               builder.getAttr<gpu::AddressSpaceAttr>(
                                   gpu::AddressSpace::Workgroup)));
  Value thread = index(0);
  for (gpu::Dimension dim :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    thread =
        arith::MulIOp::create(builder, thread, index((*sizes)[unsigned(dim)]));
    thread = arith::AddIOp::create(builder, thread,
                                   gpu::ThreadIdOp::create(builder, dim));
  }

  builder.setInsertionPoint(op);
  memref::StoreOp::create(builder, op.getValue(), values, thread);
  gpu::BarrierOp::create(builder);
  Value first = memref::LoadOp::create(builder, values, index(0));
  Value one = index(1), end = index(count);
  auto loop = scf::ForOp::create(
      builder, one, end, one, first,
      [&](OpBuilder &inside, Location loc, Value other, ValueRange sum) {
        Value value = memref::LoadOp::create(inside, loc, values, other);
        scf::YieldOp::create(inside, loc, combineAs(op, inside, sum[0], value));
      });
  gpu::BarrierOp::create(builder);
  op.replaceAllUsesWith(loop.getResult(0));
  op.erase();
  return success();
}

namespace {
struct ExpandCollectives final
    : cg::impl::ExpandCollectivesPassBase<ExpandCollectives> {
  void runOnOperation() override {
    getOperation()->walk(expandAtomic);
    getOperation()->walk([&](gpu::AllReduceOp op) {
      if (failed(expandAllReduce(op)))
        signalPassFailure();
    });
  }
};
} // namespace
