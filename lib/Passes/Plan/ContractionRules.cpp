// Tiles for the `register_tiled` and `tensor_core` strategies.

#include "Dialect/Hopper.h"
#include "LoopRoles.h"
#include "Passes/Kernel/Buffers.h"
#include "Planner.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;

namespace {
/// The rows or the columns of a product.
struct Side {
  OpOperand *operand;
  unsigned main;
  SmallVector<unsigned> loops;
};

class ContractionPlanner : Planner {
public:
  ContractionPlanner(const Planner &planner, const Contraction &contraction)
      : Planner(planner), contraction(contraction),
        rowSide{contraction.lhs, contraction.m, contraction.rows},
        columnSide{contraction.rhs, contraction.n, contraction.columns},
        depth(tile[contraction.k]) {
    // The hints of pasted IR are for one loop, and a dynamic extent may be 1.
    SmallVector<int64_t> known = root.getStaticLoopRanges();
    for (Side *side : {&rowSide, &columnSide})
      llvm::erase_if(side->loops, [&](unsigned loop) {
        return loop != side->main &&
               (ShapedType::isDynamic(known[loop]) ||
                root->hasAttr(CgDialect::tileHintAttrName));
      });
  }

  Plan planRegisterTiles() {
    int64_t bytes = getByteSize(contraction.lhsFactor.getType());
    int64_t largest = bytes > 4 || busyThreads < 256 ? 64 : 128;
    // The largest tile leaves no room for a second workgroup, so nothing but
    // copies in the background can hide its loads.
    bool isTall = largest == 128 && target.hasAsyncCopies &&
                  contraction.lhsFactor.getType().isF32() &&
                  hasRowsOfMultiple(4);
    chooseTile(isTall ? 256 : largest, largest, /*costOfLoad=*/16);
    int64_t points = rows * columns;
    // The steps of k are unrolled, so a large tile takes fewer, unless copies
    // in the background leave its barriers as the main cost.
    bool isLarge = points > 64 * 128;
    depth = std::max<int64_t>(
        roundUpToPower(extents[contraction.k],
                       isLarge && !target.hasAsyncCopies ? 8 : 16),
        2);
    int64_t stages = chooseStages(bytes, isLarge ? 3 : 4);
    return {StrategyKind::RegisterTiled, tile,
            std::clamp<int64_t>(points / 16, 64, busyThreads), stages};
  }

  Plan planSubgroups(const MatrixUnit &unit) {
    Type element = getElementTypeOrSelf(contraction.lhs->get());
    int64_t bytes = getByteSize(element);
    // Subgroups this narrow are a CPU's, whose driver expands each matrix op
    // into so much code that it takes seconds to compile a larger tile.
    bool isEmulated = target.subgroupSize < 32;
    int64_t largest = isEmulated ? 32 : 128;
    chooseTile(largest, largest, /*costOfLoad=*/48);
    int64_t points = rows * columns;
    int64_t deepest = isEmulated ? 8 : bytes > 2 ? 32 : 64;
    depth = std::max({roundUpToPower(extents[contraction.k], deepest),
                      unit.shape.k, getMatrixDepth(unit, element)});
    // Odd rows are copied by element. More threads and a shallower tile keep
    // the code for that short.
    bool byElement = !hasRowsOfMultiple(2);
    if (depth == 64 && (byElement || extents[contraction.k] % 64 == 32))
      depth = 32;
    int64_t subgroups =
        isEmulated ? points / (8 * 8)
                   : std::min<int64_t>(points / (16 * 16), byElement ? 8 : 4);
    // Small tiles have little work to hide a load behind: fetch more at once.
    int64_t stages = chooseStages(bytes, points <= 64 * 64 ? 4 : 3);
    return {StrategyKind::TensorCore, tile, subgroups * target.subgroupSize,
            stages};
  }

  /// A tile for wgmma, if the product is large enough to occupy half the GPU
  /// with them. The caches bound its speed, so a tile costs mostly its sides.
  std::optional<Plan> planWarpgroups() {
    constexpr int64_t block = hopper::blockSide;
    if (!target.hasWarpgroups || !suitsCopyEngine() ||
        countTiles(rowSide) < block / 2 || extents[contraction.k] < block)
      return std::nullopt;
    bool isFlat = countTiles(rowSide) <= block;
    depth = block;
    span(block, block);
    // The copy engine's tiles are fetched in the loop over k.
    if (countWorkgroups() < target.computeUnits / 2 || countSteps(2) < 2)
      return std::nullopt;
    // Several small workgroups on a compute unit hide each other's latencies.
    if (countWorkgroups() < 4 * target.computeUnits || isFlat)
      return Plan{StrategyKind::TensorCore, tile, 2 * block, 3};
    spanCheapest({block, 2 * block}, {block, 2 * block, 3 * block, 4 * block},
                 [&] { return estimateTime(/*costOfLoad=*/128); });
    // A second workgroup on a compute unit hides the start and the end of the
    // first.
    bool shares = countWorkgroups() > target.computeUnits &&
                  rows * columns <= 4 * block * block;
    int64_t room = target.maxSharedBytes / (shares ? 2 : 1) - 4096;
    return Plan{StrategyKind::TensorCore, tile, 2 * rows,
                std::min<int64_t>(room / (2 * block * (rows + columns)),
                                  shares ? 3 : 5)};
  }

private:
  bool hasRowsOfMultiple(int64_t factor) {
    return llvm::all_of(
        ArrayRef{contraction.lhs, contraction.rhs}, [&](OpOperand *operand) {
          int64_t length = root.getShape(operand).back();
          return ShapedType::isStatic(length) && length % factor == 0;
        });
  }

  /// Also keeps a side to one loop where its blocks could not span more.
  bool suitsCopyEngine() {
    for (Side *side : {&rowSide, &columnSide}) {
      AffineMap map = root.getMatchingIndexingMap(side->operand);
      if (ShapedType::isDynamicShape(root.getShape(side->operand)) ||
          !isa<AffineDimExpr>(map.getResults().back()))
        return false;
      if (!isInnermostFor(root, side->operand, contraction.k))
        side->loops = {side->main};
    }
    return hasRowsOfMultiple(8) && !root->hasAttr(CgDialect::tileHintAttrName);
  }

  int64_t countTiles(const Side &side) const {
    int64_t count = 1;
    for (unsigned loop : side.loops)
      count = std::min<int64_t>(
          count * llvm::divideCeil(extents[loop], tile[loop]), INT32_MAX);
    return count;
  }

  /// The iterations of the loop over k, up to `most`.
  int64_t countSteps(int64_t most) const {
    int64_t steps = 1;
    for (unsigned loop : reduction)
      steps = std::min<int64_t>(
          steps * llvm::divideCeil(extents[loop], tile[loop]), most);
    return steps;
  }

  /// Has the tile span `size` points of `side`, in the shape that needs the
  /// fewest tiles.
  void spanSide(const Side &side, int64_t size) {
    for (unsigned loop : side.loops)
      tile[loop] = loop == side.main ? size : 1;
    if (!llvm::isPowerOf2_64(size))
      return;
    SmallVector<int64_t> straight = tile;
    int64_t straightCount = countTiles(side);
    // Accesses along the main loop stay wide.
    bool isInnermost = side.main == parallel.back() ||
                       isInnermostFor(root, side.operand, side.main);
    tile[side.main] = isInnermost ? roundUpToPower(extents[side.main], 16) : 1;
    for (int64_t rest = size / tile[side.main]; rest > 1; rest /= 2) {
      auto countIfDoubled = [&](unsigned loop) {
        llvm::SaveAndRestore doubled(tile[loop], 2 * tile[loop]);
        return std::tuple(countTiles(side), loop != side.main,
                          parallel.end() - llvm::find(parallel, loop));
      };
      tile[*llvm::min_element(side.loops, [&](unsigned a, unsigned b) {
        return countIfDoubled(a) < countIfDoubled(b);
      })] *= 2;
    }
    if (countTiles(side) >= straightCount)
      llvm::copy(straight, tile.begin());
  }

  void span(int64_t rowCount, int64_t columnCount) {
    spanSide(rowSide, rows = rowCount);
    spanSide(columnSide, columns = columnCount);
  }

  /// How long the busiest compute unit takes for a step of k. A tile multiplies
  /// its area and loads its two sides, an element of which costs as much as
  /// `costOfLoad` multiplications.
  double estimateTime(int64_t costOfLoad) const {
    return double(llvm::divideCeil(countWorkgroups(), target.computeUnits)) *
           double(rows * columns + costOfLoad * (rows + columns));
  }

  void spanCheapest(ArrayRef<int64_t> rowCounts, ArrayRef<int64_t> columnCounts,
                    function_ref<double()> getCost) {
    std::tuple<double, int64_t, int64_t> best = {INFINITY, 0, 0};
    for (int64_t rowCount : rowCounts)
      for (int64_t columnCount : columnCounts) {
        span(rowCount, columnCount);
        best = std::min(best, {getCost(), rows, columns});
      }
    span(std::get<1>(best), std::get<2>(best));
  }

  /// The sizes up to `largest`, or the one of them that pasted IR asks for.
  SmallVector<int64_t> listSizes(const Side &side, int64_t largest) {
    SmallVector<int64_t> sizes;
    for (int64_t size = 16; size <= largest; size *= 2)
      sizes.push_back(size);
    auto hint =
        root->getAttrOfType<DenseI64ArrayAttr>(CgDialect::tileHintAttrName);
    if (hint && side.main < hint.size() &&
        llvm::is_contained(sizes, hint[side.main]))
      return {hint[side.main]};
    return sizes;
  }

  void chooseTile(int64_t mostRows, int64_t mostColumns, int64_t costOfLoad) {
    spanCheapest(
        listSizes(rowSide, mostRows), listSizes(columnSide, mostColumns), [&] {
          double cost = estimateTime(costOfLoad);
          // Masks cost too, and a ragged tile has a dynamic shape.
          for (unsigned loop : parallel)
            if (extents[loop] > tile[loop] && extents[loop] % tile[loop] != 0)
              cost *= 1.2;
          return cost;
        });
  }

  /// At most `wanted` stages, in little enough shared memory that two
  /// workgroups fit a compute unit. May halve the depth of the tile.
  int64_t chooseStages(int64_t elementBytes, int64_t wanted) {
    auto isTooLarge = [&] {
      return wanted * (rows + columns) * depth * elementBytes >
             target.maxSharedBytes / 2;
    };
    if (!target.hasAsyncCopies)
      wanted = 1;
    if (isTooLarge() && depth > 32)
      depth /= 2;
    while (isTooLarge() && wanted > 1)
      --wanted;
    // The other half is for the padding of rows.
    while (isTooLarge() && depth > 2)
      depth /= 2;
    int64_t steps = countSteps(wanted + 1);
    // So short a loop would mostly fetch past its end, and where there are many
    // workgroups they hide each other's loads.
    if (steps <= wanted && countWorkgroups() >= 4 * target.computeUnits)
      return 1;
    return std::min(steps, wanted);
  }

  const Contraction &contraction;
  Side rowSide, columnSide;
  /// The tile as a matrix product.
  int64_t rows = 1, columns = 1, &depth;
};
} // namespace

std::optional<Plan> cg::planRegisterTiled(const Planner &planner) {
  std::optional<Contraction> contraction = matchContraction(planner.root);
  if (!contraction)
    return std::nullopt;
  return ContractionPlanner(planner, *contraction).planRegisterTiles();
}

std::optional<Plan> cg::planTensorCore(const Planner &planner) {
  std::optional<Contraction> contraction = matchContraction(planner.root);
  const std::optional<MatrixUnit> &unit = planner.target.matrixUnit;
  if (!contraction || !contraction->suitsTensorCores() || !unit ||
      !getMatrixDepth(*unit, getElementTypeOrSelf(contraction->lhs->get())))
    return std::nullopt;
  if (std::optional<Plan> plan =
          ContractionPlanner(planner, *contraction).planWarpgroups())
    return plan;
  return ContractionPlanner(planner, *contraction).planSubgroups(*unit);
}
