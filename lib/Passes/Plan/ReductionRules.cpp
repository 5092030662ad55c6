// Tiles for the `reduction` strategy.

#include "Analysis/Memory.h"
#include "LoopRoles.h"
#include "Passes/Kernel/Buffers.h"
#include "Planner.h"
#include "Reductions.h"

using namespace mlir;
using namespace cg;

/// Shorter reductions are faster in one thread than across several.
constexpr int64_t minSpreadReduction = 32;
/// A kernel of so few points takes about as long as its launch, in any order.
constexpr int64_t maxTinyPoints = 512;
/// The 32-bit elements of a row that one thread can keep in registers.
constexpr int64_t maxRowShare = 32;

bool cg::hasLongReduction(const Planner &planner) {
  int64_t rowLength = 1;
  for (unsigned loop : planner.computation.rowLoops)
    rowLength = std::min(rowLength * planner.extents[loop], minSpreadReduction);
  return rowLength == minSpreadReduction ||
         llvm::any_of(planner.reduction, [&](unsigned loop) {
           return planner.extents[loop] >= minSpreadReduction;
         });
}

static bool roundsSums(linalg::GenericOp op) {
  return foldsFloats(op, vector::CombiningKind::ADD) ||
         foldsFloats(op, vector::CombiningKind::MUL);
}

bool cg::isTinySum(const Planner &planner) {
  return planner.countPoints() <= maxTinyPoints &&
         llvm::any_of(planner.computation.getOps(), roundsSums);
}

bool cg::fitsSharedMemory(const Plan &plan, const Planner &planner) {
  if (plan.kind != StrategyKind::Reduction)
    return true;
  // For each result, each subgroup leaves a row of partial results.
  int64_t row = 1;
  for (unsigned loop : planner.parallel)
    row *= plan.tile[loop];
  int64_t rows =
      plan.threads / std::max<int64_t>(planner.target.subgroupSize, 1);
  int64_t values = std::min(row * rows, llvm::product_of(plan.tile));
  int64_t total = 0;
  for (linalg::GenericOp op : planner.computation.getOps()) {
    if (op.getNumReductionLoops() == 0)
      continue;
    for (Type type : op.getResultTypes()) {
      // Vulkan widens narrow elements to a word.
      int64_t bytes = values * std::max<int64_t>(
                                   getByteSize(getElementTypeOrSelf(type)), 4);
      // Many rows are combined in rounds, each of a sixteenth of the last. A
      // selection also agrees on a position.
      total += (bytes + bytes / 8 + 2 * sharedBufferAlignment) *
               (op.hasIndexSemantics() ? 2 : 1);
    }
  }
  return total <= planner.target.maxSharedBytes;
}

/// The plan for the tile of `planner`. Narrows that, and then the workgroup,
/// until it fits shared memory; none if it never does.
static std::optional<Plan> finishReduction(const Planner &planner,
                                           int64_t threads) {
  Plan plan{StrategyKind::Reduction, planner.tile, threads};
  while (!fitsSharedMemory(plan, planner)) {
    const auto *widest =
        llvm::max_element(planner.parallel, [&](unsigned a, unsigned b) {
          return plan.tile[a] < plan.tile[b];
        });
    if (widest != planner.parallel.end() && plan.tile[*widest] > 1)
      plan.tile[*widest] /= 2;
    else if (plan.threads > planner.target.getThreadGranule())
      plan.threads /= 2;
    else
      return std::nullopt;
  }
  return plan;
}

/// For a reduction down columns: takes enough of them to fill cache lines, up
/// to `most`, unless that leaves compute units idle.
static int64_t spanColumns(Planner &planner, unsigned column, int64_t most) {
  int64_t width = planner.getWidth(), &size = planner.tile[column];
  bool staysInCache = planner.countPoints() < (1 << 20);
  int64_t fewest = staysInCache ? 1 : 2 * width;
  size = roundUpToPower(planner.extents[column], std::min(8 * width, most));
  while (size > fewest &&
         planner.countWorkgroups() < planner.target.computeUnits)
    size /= 2;
  return size;
}

/// Short rows share a workgroup, as long as there are enough to go round.
static void shareWorkgroups(Planner &planner, int64_t mostRows) {
  planner.spendOnParallelLoops(std::min<int64_t>(
      mostRows, llvm::bit_floor<uint64_t>(planner.countWorkgroups() /
                                          planner.target.computeUnits)));
}

/// A device with small subgroups limits their number, not only the threads.
static int64_t countRowThreads(const Target &target) {
  constexpr int64_t maxSubgroups = 32;
  return std::min(target.maxThreads, maxSubgroups * target.getThreadGranule());
}

/// How many rows of `computation` the registers of a workgroup hold.
static int64_t countRowsHeld(Computation &computation, const Target &target) {
  SmallVector<int64_t> extents = computation.root.getStaticLoopRanges();
  bool isWide = llvm::any_of(computation.root.getBody()->getArgumentTypes(),
                             [](Type type) { return getByteSize(type) > 4; });
  int64_t rows = maxRowShare / (isWide ? 2 : 1) * countRowThreads(target);
  for (unsigned loop : computation.rowLoops)
    rows /= std::max<int64_t>(roundUpToPower(extents[loop], INT32_MAX), 2);
  return rows;
}

/// The parallel loop that walks adjacent elements, if rows run across them.
static std::optional<unsigned> findColumnLoop(Computation &computation) {
  std::optional<unsigned> loop = computation.getInnermostLoop();
  return loop && !llvm::is_contained(computation.rowLoops, *loop)
             ? loop
             : std::nullopt;
}

bool cg::holdsRows(Computation &computation, const Target &target) {
  return countRowsHeld(computation, target) >=
         (findColumnLoop(computation) ? 8 : 1);
}

static std::optional<Plan> planRows(Planner &planner) {
  Computation &computation = planner.computation;
  int64_t held = countRowsHeld(computation, planner.target);
  if (held == 0)
    return std::nullopt;
  for (unsigned loop : computation.rowLoops)
    planner.tile[loop] =
        std::max<int64_t>(roundUpToPower(planner.extents[loop], INT32_MAX), 2);
  if (std::optional<unsigned> column = findColumnLoop(computation))
    spanColumns(planner, *column, held);
  // Four loads under way in each thread keep memory busy.
  int64_t share = std::min(4 * planner.getWidth(), maxRowShare);
  shareWorkgroups(planner, 64 * share / llvm::product_of(planner.tile));
  if (planner.countWorkgroups() < 4 * planner.target.computeUnits)
    share = planner.getWidth();
  planner.busyThreads = countRowThreads(planner.target);
  return finishReduction(planner, planner.getThreadsFor(share));
}

std::optional<Plan> cg::planReduction(Planner planner) {
  if (!planner.computation.statistics.empty())
    return planRows(planner);
  linalg::GenericOp root = planner.root;
  ArrayRef<int64_t> extents = planner.extents;
  OpOperand *input = getLargestInput(root);
  if (planner.reduction.empty() || !input)
    return std::nullopt;
  auto score = [&](unsigned loop) {
    return std::make_tuple(extents[loop] >= minSpreadReduction,
                           isInnermostFor(root, input, loop), extents[loop]);
  };
  unsigned loop =
      *llvm::max_element(planner.reduction, [&](unsigned a, unsigned b) {
        return score(a) < score(b);
      });
  int64_t width = planner.getWidth(), budget = planner.busyThreads * width;
  if (!isInnermostFor(root, input, loop))
    for (unsigned column : planner.parallel)
      if (isInnermostFor(root, input, column)) {
        budget /= spanColumns(planner, column, budget);
        break;
      }
  planner.tile[loop] =
      std::max<int64_t>(roundUpToPower(extents[loop], budget), 2);
  shareWorkgroups(planner, budget / planner.tile[loop]);
  return finishReduction(planner, planner.getThreadsFor(width));
}
