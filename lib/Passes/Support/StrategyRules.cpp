#include "cg/Passes/Support/StrategyRules.h"

#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/LoopRoles.h"
#include "cg/Passes/Support/Reductions.h"
#include "cg/Passes/Support/TileVectorizer.h"

#include <numeric>

using namespace mlir;
using namespace cg;

/// Shorter reductions are faster in one thread than across several.
constexpr int64_t minSpreadReduction = 32;
/// A kernel of so few points takes about as long as its launch, in any order.
constexpr int64_t maxTinyPoints = 512;

static int64_t roundUpToPower(int64_t extent, int64_t limit) {
  return std::min<int64_t>(llvm::PowerOf2Ceil(std::max<int64_t>(extent, 1)),
                           limit);
}

namespace {
class Planner {
public:
  Planner(Computation &computation, ArrayRef<int64_t> extents,
          const Target &target)
      : root(computation.root), extents(extents), target(target),
        parallel(getParallelLoops(root)), tile(extents.size(), 1),
        busyThreads(std::min<int64_t>(256, target.maxThreads)) {
    root.getReductionDims(reduction);
  }

  Plan planGeneral() {
    for (unsigned loop : reduction)
      tile[loop] = 0;
    int64_t threads = spendOnParallelLoops(std::min<int64_t>(128, busyThreads));
    return {StrategyKind::General, tile, threads};
  }

  std::optional<Plan> planElementwise() {
    if (!reduction.empty())
      return std::nullopt;
    int64_t width = getWidth(), budget = busyThreads * width;
    // A transposed input needs a tile that is deep as well as wide, or each
    // access fetches a cache line for one element.
    OpOperand *input = getLargestInput(root);
    for (unsigned loop : ArrayRef(parallel).drop_back(!parallel.empty()))
      if (input && root.getRank(input) > 1 && isInnermostFor(root, input, loop))
        budget /= tile[loop] = roundUpToPower(extents[loop], 32);
    spendOnParallelLoops(budget);
    return Plan{StrategyKind::Elementwise, tile, getThreadsFor(width)};
  }

  std::optional<Plan> planReduction() {
    OpOperand *input = getLargestInput(root);
    if (reduction.empty() || !input)
      return std::nullopt;
    auto score = [&](unsigned loop) {
      return std::make_tuple(extents[loop] >= minSpreadReduction,
                             isInnermostFor(root, input, loop), extents[loop]);
    };
    unsigned loop = *llvm::max_element(
        reduction, [&](unsigned a, unsigned b) { return score(a) < score(b); });
    int64_t width = getWidth(), budget = busyThreads * width;
    if (!isInnermostFor(root, input, loop))
      for (unsigned column : parallel)
        if (isInnermostFor(root, input, column)) {
          budget /= spanColumns(column, width);
          break;
        }
    tile[loop] = std::max<int64_t>(roundUpToPower(extents[loop], budget), 2);
    // Short rows share a workgroup, as long as there are enough to go round.
    spendOnParallelLoops(std::min(
        budget / tile[loop], int64_t(llvm::bit_floor<uint64_t>(
                                 countWorkgroups() / target.computeUnits))));
    Plan plan{StrategyKind::Reduction, tile, getThreadsFor(width)};
    return succeeded(shrinkToSharedMemory(plan, root, target))
               ? std::optional(plan)
               : std::nullopt;
  }

  std::optional<Plan> planRegisterTiled() {
    std::optional<Contraction> contraction = matchContraction(root);
    if (!contraction)
      return std::nullopt;
    int64_t bytes = getByteSize(contraction->lhsFactor.getType());
    chooseMatrixTile(*contraction, bytes > 4 || busyThreads < 256 ? 64 : 128,
                     /*costOfLoad=*/16);
    int64_t points = tile[contraction->m] * tile[contraction->n];
    // The steps of k are unrolled, so a large tile takes fewer.
    tile[contraction->k] = std::max<int64_t>(
        roundUpToPower(extents[contraction->k], points > 64 * 128 ? 8 : 16), 2);
    int64_t stages = chooseStages(*contraction, bytes, 4);
    return Plan{StrategyKind::RegisterTiled, tile,
                std::clamp<int64_t>(points / 16, 64, busyThreads), stages};
  }

  std::optional<Plan> planTensorCore() {
    std::optional<Contraction> contraction = matchContraction(root);
    const std::optional<MatrixUnit> &unit = target.matrixUnit;
    if (!contraction || !contraction->suitsTensorCores() || !unit)
      return std::nullopt;
    Type element = getElementTypeOrSelf(contraction->lhs->get());
    int64_t unitDepth = getMatrixDepth(*unit, element);
    int64_t bytes = getByteSize(element);
    if (!unitDepth)
      return std::nullopt;
    // Subgroups this narrow are a CPU's, whose driver expands each matrix op
    // into so much code that it takes seconds to compile a larger tile.
    bool isEmulated = target.subgroupSize < 32;
    chooseMatrixTile(*contraction, isEmulated ? 32 : 128, /*costOfLoad=*/48);
    int64_t points = tile[contraction->m] * tile[contraction->n];
    // Small tiles have little work to hide a load behind: fetch more at once.
    bool small = points <= 64 * 64;
    int64_t &depth = tile[contraction->k];
    int64_t deepest = isEmulated ? 8 : bytes > 2 ? 32 : 64;
    depth = std::max({roundUpToPower(extents[contraction->k], deepest),
                      unit->shape.k, unitDepth});
    // Odd rows are copied by element. More threads and a shallower tile keep
    // the code for that short.
    bool byElement =
        hasOddRows(contraction->lhs) || hasOddRows(contraction->rhs);
    if (depth == 64 && (byElement || extents[contraction->k] % 64 == 32))
      depth = 32;
    int64_t subgroups =
        std::min<int64_t>(points / (16 * 16), byElement ? 8 : 4);
    if (isEmulated)
      subgroups = points / (8 * 8);
    int64_t stages = chooseStages(*contraction, bytes, small ? 4 : 3);
    return Plan{StrategyKind::TensorCore, tile, subgroups * target.subgroupSize,
                stages};
  }

  /// A tile for wgmma, if the product is large enough to occupy half the GPU
  /// with them. The caches bound its speed, so a tile costs mostly its sides.
  std::optional<Plan> planWarpgroups() {
    constexpr int64_t side = 64;
    std::optional<Contraction> contraction = matchContraction(root);
    if (!target.hasWarpgroups || !planTensorCore() ||
        extents[contraction->m] < side / 2 || extents[contraction->k] < side ||
        root->hasAttr(CgDialect::tileHintAttrName))
      return std::nullopt;
    for (OpOperand *operand : {contraction->lhs, contraction->rhs})
      if (ArrayRef<int64_t> shape = root.getShape(operand);
          ShapedType::isDynamicShape(shape) || shape.back() % 8)
        return std::nullopt;
    int64_t &rows = tile[contraction->m], &columns = tile[contraction->n];
    rows = columns = tile[contraction->k] = side;
    if (countWorkgroups() < target.computeUnits / 2)
      return std::nullopt;
    // Several small workgroups on a compute unit hide each other's latencies.
    if (countWorkgroups() < 4 * target.computeUnits ||
        extents[contraction->m] <= side)
      return Plan{StrategyKind::TensorCore, tile, 2 * side, 3};
    std::tuple<double, int64_t, int64_t> best = {INFINITY, 0, 0};
    for (rows = side; rows <= 2 * side; rows *= 2)
      for (columns = side; columns <= 4 * side; columns *= 2)
        best = std::min(
            best,
            {double(llvm::divideCeil(countWorkgroups(), target.computeUnits)) *
                 double(rows * columns + 128 * (rows + columns)),
             rows, columns});
    std::tie(std::ignore, rows, columns) = best;
    // A second workgroup on a compute unit hides the start and the end of the
    // first.
    bool shares = countWorkgroups() > target.computeUnits &&
                  rows * columns <= 4 * side * side;
    int64_t room = target.maxSharedBytes / (shares ? 2 : 1) - 4096;
    return Plan{StrategyKind::TensorCore, tile, 2 * rows,
                std::min<int64_t>(room / (2 * side * (rows + columns)), 5)};
  }

  bool hasLongReduction() const {
    return llvm::any_of(reduction, [&](unsigned loop) {
      return extents[loop] >= minSpreadReduction;
    });
  }

  /// Whether a parallel order would change a rounded result and save no time.
  bool isTinySum() {
    std::optional<SmallVector<vector::CombiningKind>> kinds =
        matchCombiners(root);
    if (!kinds || countPoints() > maxTinyPoints)
      return false;
    return llvm::any_of(llvm::enumerate(*kinds), [&](auto item) {
      return isa<FloatType>(
                 getElementTypeOrSelf(root.getResult(item.index()))) &&
             (item.value() == vector::CombiningKind::ADD ||
              item.value() == vector::CombiningKind::MUL);
    });
  }

private:
  double countPoints() const {
    return std::accumulate(extents.begin(), extents.end(), 1.0,
                           std::multiplies<>());
  }

  /// The elements in the widest access to the root's full-sized operands.
  int64_t getWidth() {
    int64_t bytes = 1;
    for (OpOperand &operand : root->getOpOperands())
      if (&operand == getLargestInput(root) ||
          root.getRank(&operand) >= root.getNumLoops())
        bytes =
            std::max(bytes, getByteSize(getElementTypeOrSelf(operand.get())));
    return std::max<int64_t>(maxAccessBytes / llvm::PowerOf2Ceil(bytes), 1);
  }

  bool hasOddRows(OpOperand *operand) {
    int64_t length = root.getShape(operand).back();
    return ShapedType::isDynamic(length) || length % 2 != 0;
  }

  int64_t getThreadsFor(int64_t width) const {
    return std::clamp<int64_t>(llvm::product_of(tile) / width,
                               std::max<int64_t>(target.subgroupSize, 32),
                               busyThreads);
  }

  int64_t countWorkgroups() const {
    int64_t count = 1;
    for (unsigned loop : parallel)
      count = llvm::SaturatingMultiply<uint64_t>(
                  count, llvm::divideCeil(extents[loop], tile[loop])) &
              INT64_MAX;
    return count;
  }

  /// Widens the untiled parallel loops, innermost first, to `budget` points in
  /// all. Returns the points used.
  int64_t spendOnParallelLoops(int64_t budget) {
    int64_t spent = 1;
    for (unsigned loop : llvm::reverse(parallel))
      if (tile[loop] == 1 && spent < budget)
        spent *= tile[loop] = roundUpToPower(extents[loop], budget / spent);
    return spent;
  }

  /// For a reduction down columns: takes enough of them to fill cache lines,
  /// unless that leaves compute units idle.
  int64_t spanColumns(unsigned column, int64_t width) {
    bool staysInCache = countPoints() < (1 << 20);
    int64_t fewest = staysInCache ? 1 : 2 * width;
    tile[column] = roundUpToPower(extents[column], 8 * width);
    while (tile[column] > fewest && countWorkgroups() < target.computeUnits)
      tile[column] /= 2;
    return tile[column];
  }

  /// The tile size that pasted IR asks for, if it is one that we can use.
  std::optional<int64_t> getHint(unsigned loop, int64_t largest) {
    auto hint =
        root->getAttrOfType<DenseI64ArrayAttr>(CgDialect::tileHintAttrName);
    if (!hint || loop >= hint.size() || hint[loop] < 16 ||
        hint[loop] > largest || !llvm::isPowerOf2_64(hint[loop]))
      return std::nullopt;
    return hint[loop];
  }

  /// Takes the tile with which the busiest compute unit finishes first. For
  /// each step of k a tile multiplies its area and loads its two sides, an
  /// element of which costs as much as `costOfLoad` multiplications.
  void chooseMatrixTile(const Contraction &contraction, int64_t largest,
                        int64_t costOfLoad) {
    auto getSizes = [&](unsigned loop) {
      SmallVector<int64_t> sizes;
      std::optional<int64_t> hint = getHint(loop, largest);
      for (int64_t size = 16; size <= largest; size *= 2)
        if (!hint || size == hint)
          sizes.push_back(size);
      return sizes;
    };
    int64_t &rows = tile[contraction.m], &columns = tile[contraction.n];
    std::tuple<double, int64_t, int64_t> best = {INFINITY, 0, 0};
    for (int64_t m : getSizes(contraction.m))
      for (int64_t n : getSizes(contraction.n)) {
        std::tie(rows, columns) = std::pair(m, n);
        double cost =
            double(llvm::divideCeil(countWorkgroups(), target.computeUnits)) *
            double(m * n + costOfLoad * (m + n));
        // Masks cost too, and a ragged tile has a dynamic shape.
        for (auto [size, loop] :
             {std::pair(m, contraction.m), {n, contraction.n}})
          if (extents[loop] > size && extents[loop] % size != 0)
            cost *= 1.2;
        best = std::min(best, {cost, m, n});
      }
    std::tie(std::ignore, rows, columns) = best;
  }

  /// At most `wanted` stages, in little enough shared memory that two
  /// workgroups fit a compute unit. May halve the depth of the tile.
  int64_t chooseStages(const Contraction &contraction, int64_t elementBytes,
                       int64_t wanted) {
    auto getBytes = [&] {
      return wanted * (tile[contraction.m] + tile[contraction.n]) *
             tile[contraction.k] * elementBytes;
    };
    if (!target.hasAsyncCopies)
      wanted = 1;
    if (getBytes() > target.maxSharedBytes / 2 && tile[contraction.k] > 32)
      tile[contraction.k] /= 2;
    while (getBytes() > target.maxSharedBytes / 2 && wanted > 1)
      --wanted;
    // The other half is for the padding of rows.
    while (getBytes() > target.maxSharedBytes / 2 && tile[contraction.k] > 2)
      tile[contraction.k] /= 2;
    int64_t steps = 1;
    for (unsigned loop : reduction)
      steps = std::min<int64_t>(
          steps * llvm::divideCeil(extents[loop], tile[loop]), wanted);
    return steps;
  }

  linalg::GenericOp root;
  ArrayRef<int64_t> extents;
  const Target &target;
  SmallVector<unsigned> parallel, reduction;
  SmallVector<int64_t> tile;
  /// The size of a workgroup that has work for any number of threads.
  int64_t busyThreads;
};
} // namespace

std::string cg::describeUnknownStrategy(StringRef name) {
  return ("unknown strategy '" + name +
          "'; expected general, elementwise, reduction, register_tiled or "
          "tensor_core")
      .str();
}

std::optional<Plan> cg::planKernel(StrategyKind kind, Computation &computation,
                                   ArrayRef<int64_t> extents,
                                   const Target &target) {
  Planner planner(computation, extents, target);
  switch (kind) {
  case StrategyKind::General:
    return planner.planGeneral();
  case StrategyKind::Elementwise:
    return planner.planElementwise();
  case StrategyKind::Reduction:
    return planner.planReduction();
  case StrategyKind::RegisterTiled:
    return planner.planRegisterTiled();
  case StrategyKind::TensorCore:
    if (std::optional<Plan> plan = Planner(planner).planWarpgroups())
      return plan;
    return planner.planTensorCore();
  }
  llvm_unreachable("unknown strategy");
}

/// Takes over the workgroup tile that pasted IR asks for, as far as it stays
/// small enough for registers. A contraction has considered it already.
static void applyTileHint(Plan &plan, linalg::GenericOp root,
                          ArrayRef<int64_t> extents) {
  constexpr int64_t maxPoints = 8192;
  auto hint =
      root->getAttrOfType<DenseI64ArrayAttr>(CgDialect::tileHintAttrName);
  if (!hint || plan.kind == StrategyKind::TensorCore ||
      plan.kind == StrategyKind::RegisterTiled)
    return;
  SmallVector<int64_t> tile = plan.tile;
  for (unsigned loop : getParallelLoops(root))
    if (loop < hint.size() && hint[loop] > 0 && llvm::isPowerOf2_64(hint[loop]))
      tile[loop] = roundUpToPower(extents[loop], hint[loop]);
  double points = 1;
  for (int64_t size : tile)
    points *= std::max<int64_t>(size, 1);
  if (points <= maxPoints)
    plan.tile = std::move(tile);
}

/// Takes over the workgroup size that pasted IR asks for, if it leaves each
/// thread a fitting share of the tile.
static void applyThreadsHint(Plan &plan, linalg::GenericOp root,
                             const Target &target) {
  constexpr int64_t maxShare = 128, minTensorCoreShare = 8;
  auto hint = root->getAttrOfType<IntegerAttr>(CgDialect::threadsHintAttrName);
  int64_t threads = hint ? hint.getInt() : 0;
  if (threads < target.getThreadGranule() || threads > target.maxThreads ||
      !llvm::isPowerOf2_64(threads))
    return;
  int64_t points = 1;
  for (unsigned loop : getParallelLoops(root))
    points *= plan.tile[loop];
  if (plan.kind == StrategyKind::Reduction)
    points = llvm::product_of(plan.tile);
  int64_t share = points / threads;
  if (share <= maxShare &&
      share >= (plan.kind == StrategyKind::TensorCore ? minTensorCoreShare : 1))
    plan.threads = threads;
}

/// `plan` with the hints of pasted IR, unless they make it impossible.
static Plan applyHints(const Plan &plan, Computation &computation,
                       ArrayRef<int64_t> extents, const Target &target) {
  Plan hinted = plan;
  applyTileHint(hinted, computation.root, extents);
  applyThreadsHint(hinted, computation.root, target);
  bool possible = plan.kind == StrategyKind::General ||
                  !findVectorObstacle(computation, plan.kind, hinted.tile);
  return possible && fitsSharedMemory(hinted, computation.root, target) ? hinted
                                                                        : plan;
}

Plan cg::planKernel(Computation &computation, ArrayRef<int64_t> extents,
                    const Target &target,
                    function_ref<void(StrategyKind, StringRef)> declined) {
  using enum StrategyKind;
  Planner planner(computation, extents, target);
  for (StrategyKind kind :
       {TensorCore, RegisterTiled, Reduction, Elementwise}) {
    if (kind == Reduction && !planner.hasLongReduction())
      continue;
    if (kind == Reduction && planner.isTinySum()) {
      declined(kind, "a sum of so few terms keeps its order");
      continue;
    }
    std::optional<Plan> plan = planKernel(kind, computation, extents, target);
    if (!plan)
      continue;
    if (kind == TensorCore && target.matrixUnit->keepsHalfSums &&
        getElementTypeOrSelf(computation.root.getResult(0)).isF16()) {
      declined(kind, "the target's matrices round f16 sums in another order");
      continue;
    }
    std::optional<std::string> obstacle =
        findVectorObstacle(computation, kind, plan->tile);
    if (!obstacle)
      return applyHints(*plan, computation, extents, target);
    declined(kind, *obstacle);
  }
  return applyHints(planner.planGeneral(), computation, extents, target);
}
