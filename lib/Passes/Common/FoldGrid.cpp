#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_FOLDGRIDPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The fewest rows of at most `limit` that hold `count` workgroups; preferably
/// a number that leaves none over.
static int64_t countRows(int64_t count, int64_t limit) {
  int64_t fewest = llvm::divideCeilSigned(count, limit);
  for (int64_t rows = fewest; rows <= limit; ++rows)
    if (count % rows == 0)
      return rows;
  return fewest;
}

/// Has the body of `launch`, but for its allocations, run under `condition`.
static void guardBody(gpu::LaunchOp launch, Operation *condition) {
  OpBuilder builder(launch.getContext());
  builder.setInsertionPointAfter(condition);
  auto guard =
      scf::IfOp::create(builder, launch.getLoc(), condition->getResult(0));
  for (Operation *op = guard->getNextNode(); op->getNextNode();
       op = guard->getNextNode()) {
    bool isStatic =
        isa<memref::AllocOp, memref::AllocaOp>(op) && op->getNumOperands() == 0;
    op->moveBefore(isStatic ? guard : guard.thenYield());
  }
}

static void foldGrid(gpu::LaunchOp launch, int64_t limit,
                     const Target &target) {
  Value count = launch.getGridSizeX();
  std::optional<int64_t> known = getConstantIntValue(count);
  if ((known ? *known <= limit : limit >= INT32_MAX) ||
      !isOneInteger(launch.getGridSizeY()) || !launch.getBody().hasOneBlock() ||
      launch.hasClusterSize())
    return;
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value zero = index(0), one = index(1), rows;
  if (known)
    rows = index(countRows(*known, limit));
  else
    rows = arith::MaxSIOp::create(
        builder, arith::CeilDivSIOp::create(builder, count, index(limit)), one);
  Value columns = builder.createOrFold<arith::CeilDivSIOp>(count, rows);
  launch.getGridSizeXMutable().assign(columns);
  launch.getGridSizeYMutable().assign(rows);

  gpu::KernelDim3 ids = launch.getBlockIds(), sizes = launch.getGridSize();
  auto useArguments = [&](auto op, gpu::KernelDim3 arguments) {
    op.replaceAllUsesWith(std::array{arguments.x, arguments.y,
                                     arguments.z}[unsigned(op.getDimension())]);
    op.erase();
  };
  launch.walk([&](gpu::BlockIdOp op) { useArguments(op, ids); });
  launch.walk([&](gpu::GridDimOp op) { useArguments(op, sizes); });
  ids.y.replaceAllUsesWith(zero);
  sizes.x.replaceAllUsesWith(count);
  sizes.y.replaceAllUsesWith(one);
  builder.setInsertionPointToStart(&launch.getBody().front());
  Value row = ids.y, width = sizes.x, column = ids.x;
  // These bounds show that the id has 32 bits.
  if (!known) {
    using enum gpu::Dimension;
    row = gpu::BlockIdOp::create(
        builder, y, builder.getIndexAttr(target.maxWorkgroupCount[1]));
    width = gpu::GridDimOp::create(builder, x, builder.getIndexAttr(limit));
    column = gpu::BlockIdOp::create(builder, x, builder.getIndexAttr(limit));
  }
  auto id = arith::AddIOp::create(
      builder, arith::MulIOp::create(builder, row, width), column);
  ids.x.replaceAllUsesExcept(id, id);
  if (!known || *known % countRows(*known, limit) != 0)
    guardBody(launch, arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                            id, count));
}

/// AMD's queues count the threads along a dimension in 32 bits.
static int64_t getLimit(gpu::LaunchOp launch, const Target &target) {
  int64_t threads = getConstantIntValue(launch.getBlockSizeX()).value_or(1);
  if (target.api != Api::Rocm || !getConstantIntValue(launch.getGridSizeX()) ||
      threads < 1)
    return target.maxWorkgroupCount[0];
  return std::min<int64_t>(target.maxWorkgroupCount[0], UINT32_MAX / threads);
}

namespace {
struct FoldGrid final : cg::impl::FoldGridPassBase<FoldGrid> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), [](gpu::LaunchOp launch) {
          const Target *target = getTarget(launch);
          if (target && collectKernelOps<gpu::GlobalIdOp>(launch).empty())
            foldGrid(launch, getLimit(launch, *target), *target);
          return success(target != nullptr);
        })))
      signalPassFailure();
  }
};
} // namespace
