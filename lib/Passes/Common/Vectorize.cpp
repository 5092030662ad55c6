#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Tiling.h"
#include "Passes/Plan/VectorObstacles.h"
#include "Passes/Vectorize/TileVectorizer.h"

namespace cg {
#define GEN_PASS_DEF_VECTORIZEPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Why the root's loops may not fit the tile; none if they do.
static std::optional<Obstacle>
findOversizedLoop(PlannedComputation &computation, bool raggedTiles) {
  OpBuilder builder(computation.root);
  for (auto [loop, extent, size] :
       llvm::enumerate(getLoopExtents(builder, computation.root),
                       computation.strategy.getTile())) {
    std::optional<int64_t> bound = getUpperBound(extent);
    std::string name = "dimension " + std::to_string(loop);
    if (!bound || ((size == 1 || !raggedTiles) && !getConstantIntValue(extent)))
      return Obstacle(name + " is dynamic", "dynamic-shape");
    if (*bound > size)
      return name + " has " + std::to_string(*bound) +
             " elements, but its tile size is " + std::to_string(size);
  }
  return std::nullopt;
}

static void vectorizeKernel(gpu::LaunchOp launch,
                            PlannedComputation &computation, bool raggedTiles) {
  StrategyKind kind = computation.strategy.getKind();
  if (kind == StrategyKind::General)
    return;
  std::optional<Obstacle> obstacle =
      findVectorObstacle(computation, kind, computation.strategy.getTile());
  if (!obstacle)
    obstacle = findOversizedLoop(computation, raggedTiles);
  if (obstacle)
    return remarkDeclined(
        launch, "cg-vectorize", "not vectorized: " + obstacle->reason,
        listForgone(launch, kind, StrategyKind::General), obstacle->cause);

  TileVectorizer vectorizer(computation);
  if (kind == StrategyKind::Elementwise)
    vectorizeElementwise(vectorizer);
  else if (!computation.statistics.empty())
    vectorizeRows(vectorizer);
  else if (kind == StrategyKind::Reduction)
    vectorizeReduction(vectorizer);
  else
    vectorizeContraction(vectorizer);
}

namespace {
struct Vectorize final : cg::impl::VectorizePassBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachPlannedKernel(
            getOperation(),
            [&](gpu::LaunchOp launch, PlannedComputation &planned) {
              vectorizeKernel(launch, planned, raggedTiles);
              return success();
            })))
      signalPassFailure();
  }
};
} // namespace
