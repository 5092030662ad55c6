#include "Expansions.h"

#include "Dialect/Targets.h"
#include "Passes/Distribute/Subgroups.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace cg;

static Value combineAs(gpu::AllReduceOp op, OpBuilder &builder, Value first,
                       Value second) {
  if (std::optional<gpu::AllReduceOperation> kind = op.getOp())
    return vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(*kind), first, second);
  IRMapping values;
  values.map(op.getBody().getArguments(), ValueRange{first, second});
  if (op.getBody().hasOneBlock()) {
    Block &body = op.getBody().front();
    for (Operation &inner : body.without_terminator())
      builder.clone(inner, values);
    return values.lookupOrDefault(body.getTerminator()->getOperand(0));
  }
  auto copy = scf::ExecuteRegionOp::create(builder, op.getLoc(), op.getType());
  op.getBody().cloneInto(&copy.getRegion(), values);
  for (Block &block : copy.getRegion())
    if (auto exit = dyn_cast<gpu::YieldOp>(block.getTerminator()))
      IRRewriter(exit).replaceOpWithNewOp<scf::YieldOp>(exit, exit.getValues());
  return copy.getResult(0);
}

/// Combines in a tree in `values`, which has an element for each thread. That
/// holds at any subgroup size; the expansion of upstream races on its result.
static void expandAllReduce(gpu::AllReduceOp op, Value values) {
  using arith::CmpIPredicate;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value zero = index(0);
  auto [thread, count] = getThreadAndCount(builder, op);
  memref::StoreOp::create(builder, op.getValue(), values, thread);
  gpu::BarrierOp::create(builder);
  int64_t capacity = cast<MemRefType>(values.getType()).getNumElements();
  for (int64_t distance = 1; distance < capacity; distance *= 2) {
    Value other = arith::AddIOp::create(builder, thread, index(distance));
    Value place = arith::RemUIOp::create(builder, thread, index(2 * distance));
    Value leads =
        arith::CmpIOp::create(builder, CmpIPredicate::eq, place, zero);
    Value hasPartner =
        arith::CmpIOp::create(builder, CmpIPredicate::ult, other, count);
    scf::IfOp::create(
        builder, arith::AndIOp::create(builder, leads, hasPartner),
        [&](OpBuilder &inside, Location loc) {
          Value first = memref::LoadOp::create(inside, loc, values, thread);
          Value second = memref::LoadOp::create(inside, loc, values, other);
          memref::StoreOp::create(inside, loc,
                                  combineAs(op, inside, first, second), values,
                                  thread);
          scf::YieldOp::create(inside, loc);
        });
    gpu::BarrierOp::create(builder);
  }
  op.replaceAllUsesWith(
      memref::LoadOp::create(builder, values, zero).getResult());
  // The next reduction uses the buffer again.
  gpu::BarrierOp::create(builder);
  op.erase();
}

/// The reductions of one type share a buffer.
static WalkResult expandReductionsOf(gpu::GPUFuncOp kernel) {
  DenseMap<Type, Value> buffers;
  return kernel.walk([&](gpu::AllReduceOp op) {
    std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownBlockSize();
    const Target *target = sizes ? nullptr : getTarget(kernel);
    if (!sizes && !target)
      return WalkResult::interrupt();
    Value &values = buffers[op.getType()];
    if (!values)
      values = kernel.addWorkgroupAttribution(
          MemRefType::get(sizes ? llvm::product_of(*sizes) : target->maxThreads,
                          op.getType(), AffineMap(),
                          gpu::AddressSpaceAttr::get(
                              op.getContext(), gpu::AddressSpace::Workgroup)),
          op.getLoc());
    expandAllReduce(op, values);
    return WalkResult::advance();
  });
}

LogicalResult cg::expandAllReductions(Operation *root) {
  return failure(root->walk(expandReductionsOf).wasInterrupted());
}
