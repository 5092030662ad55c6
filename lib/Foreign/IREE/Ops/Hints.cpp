// The ops that only steer IREE's passes, or order its threads.

#include "Expansion.h"
#include "Foreign/IREE/Iree.h"
#include "Support/Walk.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace cg;

/// Its results are its first operands.
static LogicalResult expandIdentity(Expansion &e) {
  return e.finish(e.op->getOperands().take_front(e.op->getNumResults()));
}

static LogicalResult inlineBody(Expansion &e) {
  if (!e.hasBody(e.op->getOperandTypes(), e.op->getNumResults()))
    return e.refuse();
  return e.finish(e.callBody(e.op->getOperands()));
}

/// A tensor that each thread has written a part of is whole after a barrier.
static Values synchronize(Expansion &e, Values values) {
  gpu::BarrierOp::create(e);
  if (!isInThreadLoop(e.op))
    return values;
  for (Value &value : values)
    if (isa<RankedTensorType>(value.getType()))
      value =
          e.OpBuilder::create(e.getLoc(), e.getStringAttr(sharedTensorOpName),
                              value, value.getType())
              ->getResult(0);
  return values;
}

static LogicalResult expandValueBarrier(Expansion &e) {
  return e.finish(synchronize(e, e.op->getOperands()));
}

static LogicalResult expandBarrierRegion(Expansion &e) {
  if (!e.hasBody(e.op->getOperandTypes(), e.op->getNumResults()))
    return e.refuse();
  Values results = e.callBody(synchronize(e, e.op->getOperands()));
  // What a thread has only read is its own.
  Values written = llvm::filter_to_vector(results, [&](Value result) {
    return llvm::is_contained(e.op->getOperandTypes(), result.getType());
  });
  for (auto [own, shared] : llvm::zip(written, synchronize(e, written)))
    llvm::replace(results, own, shared);
  return e.finish(results);
}

static LogicalResult expandMetadata(Expansion &e) {
  if (e.op->getNumOperands() != 1 ||
      !isa<MemRefType>(e.op->getOperand(0).getType()))
    return e.refuse();
  return e.finish(
      memref::ExtractStridedMetadataOp::create(e, e.op->getOperand(0))
          .getResults());
}

LogicalResult cg::refusePendingSwizzles(func::FuncOp function) {
  auto isSwizzle = [](Operation *op) {
    return op->getName().getStringRef() == "iree_codegen.swizzle_hint" ||
           op->hasAttr("iree_codegen.swizzle");
  };
  if (!containsOp<amdgpu::GatherToLDSOp>(function) ||
      !anyOp(function, isSwizzle))
    return success();
  return emitError(function.getLoc(), "cannot import loads to LDS that count "
                                      "on a swizzle which is yet to come");
}

void cg::addHintExpansions(Expansions &table) {
  for (StringRef name :
       {"flow.tensor.clone", "hal.tensor.alias", "hal.tensor.barrier",
        "iree_codegen.fusion_barrier", "iree_codegen.swizzle_hint",
        "iree_gpu.buffer_resource_cast", "iree_tensor_ext.compute_barrier.end",
        "iree_tensor_ext.compute_barrier.start", "iree_vector_ext.to_layout"})
    table[name] = expandIdentity;
  table.insert({{"iree_codegen.extract_strided_metadata", expandMetadata},

                {"iree_gpu.barrier_region", expandBarrierRegion},
                {"iree_gpu.global_subgroup_barrier", expandValueBarrier},
                {"iree_gpu.value_barrier", expandValueBarrier},
                {"util.hoistable_conversion", inlineBody}});
}
