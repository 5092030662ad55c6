#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Tiling.h"

namespace cg {
#define GEN_PASS_DEF_TILETOTHREADSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Moves `builder` to where each of the numbers below `count` is visited by one
/// of the threads, and returns that number.
static Value forEachPoint(OpBuilder &builder, Location loc, OpFoldResult count,
                          Value threadId, int64_t threads) {
  if (getConstantIntValue(count) == threads)
    return threadId;
  Value end = getValueOrCreateConstantIndexOp(builder, loc, count);
  Value step = arith::ConstantIndexOp::create(builder, loc, threads);
  auto loop = scf::ForOp::create(builder, loc, threadId, end, step);
  builder.setInsertionPointToStart(loop.getBody());
  return loop.getInductionVar();
}

static void tileToThreads(gpu::LaunchOp launch,
                          PlannedComputation &computation) {
  Location loc = computation.root.getLoc();
  OpBuilder builder(computation.stores.back());
  Tile tile(builder, getLoopExtents(builder, computation.root));
  SmallVector<unsigned> loops = computation.getSharedLoops();
  // Splitting a number by constants is far cheaper than by a ragged size.
  SmallVector<OpFoldResult> counts =
      llvm::map_to_vector(loops, [&](unsigned loop) -> OpFoldResult {
        if (std::optional<int64_t> bound = getUpperBound(tile.sizes[loop]))
          return builder.getIndexAttr(std::max<int64_t>(*bound, 1));
        return tile.sizes[loop];
      });
  int64_t threads = computation.strategy.getThreads();
  Value point =
      forEachPoint(builder, loc, multiplyIndices(builder, loc, counts),
                   setThreadCount(launch, threads), threads);

  Value inside;
  SmallVector<OpFoldResult> indices = splitIndex(builder, loc, point, counts);
  for (auto [loop, count, index] : llvm::zip(loops, counts, indices)) {
    if (isEqualConstantIntOrValue(count, tile.sizes[loop]))
      continue;
    Value below = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::slt,
        getValueOrCreateConstantIndexOp(builder, loc, index),
        getValueOrCreateConstantIndexOp(builder, loc, tile.sizes[loop]));
    inside =
        inside ? arith::AndIOp::create(builder, loc, inside, below) : below;
  }
  if (inside)
    builder = scf::IfOp::create(builder, loc, inside).getThenBodyBuilder();
  for (auto [loop, index] : llvm::zip(loops, indices))
    tile.narrow(builder, loc, loop, index, 1);
  tileComputation(builder, computation, tile);
}

namespace {
struct TileToThreads final : cg::impl::TileToThreadsPassBase<TileToThreads> {
  void runOnOperation() override {
    if (failed(forEachPlannedKernel(
            getOperation(),
            [](gpu::LaunchOp launch, PlannedComputation &planned) {
              if (!planned.loop && planned.strategy.getThreads() > 1)
                tileToThreads(launch, planned);
              return success();
            })))
      signalPassFailure();
  }
};
} // namespace
