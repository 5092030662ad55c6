#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Tiling.h"

namespace cg {
#define GEN_PASS_DEF_TILETOWORKGROUPSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether the tiles can be the workgroups of `launch`, whose number `count`
/// then moves to the host.
static bool claimWorkgroups(gpu::LaunchOp launch, Operation *root,
                            Value count) {
  return hasOneWorkgroup(launch) && root->getParentOp() == launch &&
         launch.getBlockIds().x.use_empty() &&
         launch.getGridSize().x.use_empty() &&
         collectKernelOps<gpu::BlockIdOp>(launch).empty() &&
         collectKernelOps<gpu::GridDimOp>(launch).empty() &&
         succeeded(hoistToHost(count, launch));
}

/// The size of a tile at `offset`, of which nothing more is known.
static OpFoldResult clampToExtent(OpBuilder &builder, Location loc,
                                  OpFoldResult offset, int64_t size,
                                  OpFoldResult extent) {
  AffineExpr start, whole;
  bindSymbols(builder.getContext(), start, whole);
  AffineMap rest =
      AffineMap::get(0, 2, {whole - start, builder.getAffineConstantExpr(size)},
                     builder.getContext());
  return affine::makeComposedFoldedAffineMin(builder, loc, rest,
                                             {offset, extent});
}

namespace {
struct TileToWorkgroups final
    : cg::impl::TileToWorkgroupsPassBase<TileToWorkgroups> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachPlannedKernel(
            getOperation(),
            [&](gpu::LaunchOp launch, PlannedComputation &planned) {
              if (!planned.loop)
                tileKernel(launch, planned);
              return success();
            })))
      signalPassFailure();
  }

  void tileKernel(gpu::LaunchOp launch, PlannedComputation &computation) {
    linalg::GenericOp root = computation.root;
    Location loc = root.getLoc();
    OpBuilder builder(computation.stores.back());
    ArrayRef<int64_t> sizes = computation.strategy.getTile();
    Tile tile(builder, getLoopExtents(builder, root));
    SmallVector<unsigned> loops = computation.getSharedLoops();
    SmallVector<OpFoldResult> counts =
        tile.countPieces(builder, loc, loops, sizes);
    OpFoldResult total = multiplyIndices(builder, loc, counts);
    if (isOneInteger(total))
      return;

    Value count = getValueOrCreateConstantIndexOp(builder, loc, total), id;
    if (claimWorkgroups(launch, root, count)) {
      launch.getGridSizeXMutable().assign(count);
      id = launch.getBlockIds().x;
    } else {
      Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
      Value one = arith::ConstantIndexOp::create(builder, loc, 1);
      auto loop = scf::ForOp::create(builder, loc, zero, count, one);
      builder.setInsertionPointToStart(loop.getBody());
      id = loop.getInductionVar();
    }
    for (auto [loop, index] :
         llvm::zip(loops, findTile(builder, root, loops, counts, id))) {
      OpFoldResult extent = tile.sizes[loop];
      tile.narrow(builder, loc, loop, index, sizes[loop]);
      if (!knownCount && sizes[loop] > 1 && isa<Attribute>(tile.sizes[loop]))
        tile.sizes[loop] = clampToExtent(builder, loc, tile.offsets[loop],
                                         sizes[loop], extent);
    }
    if (!knownCount)
      remarkDeclined(launch, getArgument(),
                     "tile bounds not simplified: the workgroup count is "
                     "unknown",
                     "static-tiles");
    tileComputation(builder, computation, tile);
  }

  /// The number of tile `id` along each of `loops`.
  SmallVector<OpFoldResult> findTile(OpBuilder &builder, linalg::GenericOp root,
                                     ArrayRef<unsigned> loops,
                                     SmallVector<OpFoldResult> counts,
                                     Value id) {
    Location loc = root.getLoc();
    std::optional<Contraction> contraction = matchContraction(root);
    size_t row =
        contraction ? llvm::find(loops, contraction->m) - loops.begin() : 0;
    int64_t rows =
        contraction ? getConstantIntValue(counts[row]).value_or(1) : 1;
    int64_t band = std::clamp<int64_t>(bandRows, 1, rows);
    while (rows % band != 0)
      --band;
    if (band == 1)
      return splitIndex(builder, loc, id, counts);

    counts[row] = builder.getIndexAttr(rows / band);
    counts.push_back(builder.getIndexAttr(band));
    SmallVector<OpFoldResult> indices = splitIndex(builder, loc, id, counts);
    AffineExpr outer, inner;
    bindSymbols(builder.getContext(), outer, inner);
    OpFoldResult withinBand = indices.pop_back_val();
    indices[row] = affine::makeComposedFoldedAffineApply(
        builder, loc, outer * band + inner, {indices[row], withinBand});
    return indices;
  }
};
} // namespace
