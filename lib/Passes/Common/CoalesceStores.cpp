#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace cg {
#define GEN_PASS_DEF_COALESCESTORESPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The dimensions of the vector that `write` stores, in the buffer's order.
static SmallVector<int64_t> getMemoryOrder(vector::TransferWriteOp write) {
  AffineMap map = write.getPermutationMap();
  auto order = llvm::to_vector(llvm::seq<int64_t>(map.getNumResults()));
  llvm::sort(order, [&](int64_t first, int64_t second) {
    return map.getDimPosition(first) < map.getDimPosition(second);
  });
  return order;
}

/// Whether a matrix unit's threads would each write a few bytes here and there,
/// where they could write long runs.
static bool isScattered(vector::TransferWriteOp write) {
  VectorType type = write.getVectorType();
  auto buffer = dyn_cast<MemRefType>(write.getBase().getType());
  if (!buffer || isSharedMemory(buffer) || write.getMask() ||
      type.getRank() < 2 || !type.getElementType().isIntOrFloat() ||
      hasOddElements(type) || !buffer.isLastDimUnitStride())
    return false;
  int64_t inner = getMemoryOrder(write).back();
  int64_t bytes = getByteSize(type.getElementType());
  return write.getPermutationMap().getDimPosition(inner) + 1 ==
             buffer.getRank() &&
         type.getDimSize(inner) * bytes >= 4 * maxAccessBytes &&
         (bytes < 4 || inner + 1 != type.getRank());
}

static void stageStores(gpu::LaunchOp launch,
                        ArrayRef<vector::TransferWriteOp> writes) {
  OpBuilder builder(writes.back());
  SmallVector<std::pair<Value, Location>> matrices;
  for (vector::TransferWriteOp write : writes) {
    SmallVector<int64_t> order = getMemoryOrder(write);
    Value vector = builder.createOrFold<vector::TransposeOp>(
        write.getLoc(), write.getVector(), order);
    auto type = cast<VectorType>(vector.getType());
    int64_t columns = type.getShape().back();
    matrices.emplace_back(
        builder.createOrFold<vector::ShapeCastOp>(
            write.getLoc(),
            VectorType::get({type.getNumElements() / columns, columns},
                            type.getElementType()),
            vector),
        write.getLoc());
  }
  for (auto [write, matrix] : llvm::zip_equal(
           writes, passThroughSharedMemory(builder, launch, matrices))) {
    vector::TransferWriteOp old = write;
    SmallVector<int64_t> order = getMemoryOrder(old);
    VectorType type = old.getVectorType();
    Value vector = builder.createOrFold<vector::ShapeCastOp>(
        old.getLoc(),
        VectorType::get(applyPermutation(type.getShape(), order),
                        type.getElementType()),
        matrix);
    vector::TransferWriteOp::create(
        builder, old.getLoc(), vector, old.getBase(), old.getIndices(),
        old.getPermutationMap().getSubMap(llvm::to_vector_of<unsigned>(order)),
        ArrayRef<bool>(applyPermutation(old.getInBoundsValues(), order)));
  }
  for (vector::TransferWriteOp write : writes)
    write.erase();
}

/// How many terms each sum of `op` has; none if that is not known.
static std::optional<int64_t> countTerms(vector::ContractionOp op) {
  SmallVector<int64_t> bounds;
  op.getIterationBounds(bounds);
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  std::optional<int64_t> steps =
      loop ? getConstantIntValue(loop.getUpperBound()) : 1;
  return steps ? std::optional(*steps * bounds.back()) : std::nullopt;
}

namespace {
struct CoalesceStores final : cg::impl::CoalesceStoresPassBase<CoalesceStores> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](gpu::LaunchOp launch) { stage(launch); });
  }

  void stage(gpu::LaunchOp launch) {
    StrategyAttr strategy = getStrategy(launch);
    const Target *target = findTargetOf(launch);
    auto products = collectKernelOps<vector::ContractionOp>(launch);
    if (!strategy || strategy.getKind() != StrategyKind::TensorCore ||
        !target || !hasOneThread(launch) || products.size() != 1 ||
        countTerms(products.front()).value_or(INT64_MAX) > maxTerms)
      return;
    // Two workgroups must still fit a compute unit.
    int64_t room = target->maxSharedBytes / 2;
    for (memref::AllocOp alloc : collectSharedBuffers(launch))
      room -=
          getBufferBytes(alloc.getType()).value_or(0) * strategy.getStages();
    SmallVector<vector::TransferWriteOp> writes;
    for (auto write : launch.getBody().getOps<vector::TransferWriteOp>()) {
      if (!isScattered(write) || getByteSize(write.getVectorType()) > room)
        continue;
      room -= getByteSize(write.getVectorType());
      writes.push_back(write);
    }
    if (!writes.empty())
      stageStores(launch, writes);
  }
};
} // namespace
