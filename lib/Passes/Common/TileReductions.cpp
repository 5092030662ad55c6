#include "Passes.h"

#include "Passes/Plan/Tiling.h"

namespace cg {
#define GEN_PASS_DEF_TILEREDUCTIONSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static void tileReductions(PlannedComputation &computation) {
  linalg::GenericOp root = computation.root;
  Location loc = root.getLoc();
  OpBuilder builder(root);
  ArrayRef<int64_t> sizes = computation.strategy.getTile();
  Tile tile(builder, getLoopExtents(builder, root));
  SmallVector<unsigned> loops;
  root.getReductionDims(loops);
  SmallVector<OpFoldResult> counts =
      tile.countPieces(builder, loc, loops, sizes);
  OpFoldResult total = multiplyIndices(builder, loc, counts);
  if (isOneInteger(total))
    return;

  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value count = getValueOrCreateConstantIndexOp(builder, loc, total);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  auto steps =
      scf::ForOp::create(builder, loc, zero, count, one, root.getOutputs());
  builder.setInsertionPointToStart(steps.getBody());
  for (auto [loop, index] : llvm::zip(
           loops, splitIndex(builder, loc, steps.getInductionVar(), counts)))
    tile.narrow(builder, loc, loop, index, sizes[loop]);

  linalg::GenericOp tiled = tileOp(builder, root, tile);
  tiled.getOutputsMutable().assign(ValueRange(steps.getRegionIterArgs()));
  for (auto [result, carried] :
       llvm::zip(tiled.getResults(), steps.getResults()))
    result.setType(carried.getType());
  scf::YieldOp::create(builder, loc, tiled.getResults());
  root->replaceAllUsesWith(steps);
  root.erase();
}

namespace {
struct TileReductions final : cg::impl::TileReductionsPassBase<TileReductions> {
  void runOnOperation() override {
    if (failed(forEachPlannedKernel(
            getOperation(), [](gpu::LaunchOp, PlannedComputation &computation) {
              if (!computation.loop &&
                  computation.strategy.getKind() != StrategyKind::General)
                tileReductions(computation);
              return success();
            })))
      signalPassFailure();
  }
};
} // namespace
