#include "Expansions.h"

#include "Dialect/Targets.h"
#include "Passes/Distribute/Subgroups.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"

using namespace mlir;
using namespace cg;

/// Whether all lanes get the same results from `op` for the same operands.
static bool keepsUniform(Operation *op) {
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
         isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, gpu::SubgroupIdOp,
             gpu::NumSubgroupsOp, gpu::SubgroupSizeOp, memref::DimOp>(op);
}

/// Sets `uniform` on the reductions that no lane can reach without the others.
static void markUniformReductions(gpu::GPUFuncOp kernel) {
  if (!kernel.isKernel())
    return;
  DenseSet<Value> uniform(llvm::from_range, kernel.getArguments());
  DenseSet<Block *> convergent = {&kernel.front()};
  auto areUniform = [&](ValueRange values) {
    return llvm::all_of(values, [&](Value v) { return uniform.contains(v); });
  };
  kernel.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!op->getDialect() || !convergent.contains(op->getBlock()))
      return;
    if (auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op))
      reduction.setUniform(true);
    if (keepsUniform(op) && areUniform(op->getOperands()))
      uniform.insert_range(op->getResults());
    if (isa<scf::IfOp, scf::IndexSwitchOp>(op) && areUniform(op->getOperands()))
      for (Region &branch : op->getRegions())
        convergent.insert_range(llvm::make_pointer_range(branch));
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && areUniform(op->getOperands().take_front(
                    loop.getNumControlOperands()))) {
      uniform.insert(loop.getInductionVar());
      convergent.insert(loop.getBody());
    }
  });
}

static bool hasFullSubgroups(Operation *op, int64_t lanes) {
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  std::optional<ArrayRef<int32_t>> sizes =
      kernel ? kernel.getKnownBlockSize() : std::nullopt;
  return sizes && llvm::product_of(*sizes) % lanes == 0;
}

static Value reduceFullSubgroup(ImplicitLocOpBuilder &builder,
                                gpu::SubgroupReduceOp op, int64_t lanes) {
  Value total = op.getValue();
  for (int64_t bit : getClusterBits(op, lanes))
    total = vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(op.getOp()), total,
        shuffleXor(builder, op.getLoc(), total, bit, lanes));
  return total;
}

/// The last subgroup of a workgroup may lack its last lanes.
static Value reducePartialSubgroup(ImplicitLocOpBuilder &builder,
                                   gpu::SubgroupReduceOp op, int64_t lanes) {
  auto [thread, count] = getThreadAndCount(builder, op);
  auto resize = [&](Value index, int64_t bits) -> Value {
    return arith::IndexCastOp::create(builder, builder.getIntegerType(bits),
                                      index);
  };
  Value size = arith::ConstantIndexOp::create(builder, lanes);
  Value first = arith::SubIOp::create(
      builder, thread, arith::RemUIOp::create(builder, thread, size));
  Value present = arith::MinUIOp::create(
      builder, size, arith::SubIOp::create(builder, count, first));
  Value active = arith::ShRUIOp::create(
      builder, arith::ConstantIntOp::create(builder, -1, lanes),
      resize(arith::SubIOp::create(builder, size, present), lanes));
  Value width = resize(present, 32);
  return reduceActiveLanes(builder, op, active, [&](Value word, Value lane) {
    return gpu::ShuffleOp::create(builder, word, lane, width,
                                  gpu::ShuffleMode::IDX)
        .getShuffleResult();
  });
}

static void expandReduction(gpu::SubgroupReduceOp op, const Target &target) {
  int64_t lanes = target.subgroupSize;
  if (!op.getUniform() || lanes == 0)
    return;
  bool isFull = hasFullSubgroups(op, lanes);
  // Vulkan does not say which lanes a partial subgroup has.
  if (!isFull && target.api == Api::Vulkan)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.replaceAllUsesWith(isFull ? reduceFullSubgroup(builder, op, lanes)
                               : reducePartialSubgroup(builder, op, lanes));
  op.erase();
}

static void expandRotation(gpu::RotateOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value offset = arith::ConstantIntOp::create(builder, op.getOffset(), 32);
  Value width = arith::ConstantIntOp::create(builder, op.getWidth(), 32);
  Value source = arith::RemUIOp::create(
      builder, arith::AddIOp::create(builder, getLaneId(builder), offset),
      width);
  op->replaceAllUsesWith(gpu::ShuffleOp::create(builder, op.getValue(), source,
                                                width, gpu::ShuffleMode::IDX));
  op.erase();
}

LogicalResult cg::expandSubgroupOps(Operation *root) {
  root->walk(markUniformReductions);
  WalkResult result = root->walk([](Operation *op) {
    if (!isa<gpu::SubgroupReduceOp, gpu::RotateOp>(op))
      return WalkResult::advance();
    const Target *target = getTarget(op);
    if (!target)
      return WalkResult::interrupt();
    if (auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op))
      expandReduction(reduction, *target);
    else if (target->api != Api::Vulkan)
      expandRotation(cast<gpu::RotateOp>(op));
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
