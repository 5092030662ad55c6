#include "Planner.h"

#include "LoopRoles.h"
#include "Passes/Kernel/Buffers.h"

#include <numeric>

using namespace mlir;
using namespace cg;

int64_t cg::roundUpToPower(int64_t extent, int64_t limit) {
  return std::min<int64_t>(llvm::PowerOf2Ceil(std::max<int64_t>(extent, 1)),
                           limit);
}

Planner::Planner(Computation &computation, ArrayRef<int64_t> extents,
                 const Target &target)
    : computation(computation), root(computation.root), extents(extents),
      target(target), parallel(computation.getSharedLoops()),
      tile(extents.size(), 1),
      busyThreads(std::min<int64_t>(256, target.maxThreads)) {
  CG_ASSERT(extents.size() == root.getNumLoops());
  for (unsigned loop = 0; loop < extents.size(); ++loop)
    if (!llvm::is_contained(parallel, loop))
      reduction.push_back(loop);
}

double Planner::countPoints() const {
  return std::accumulate(extents.begin(), extents.end(), 1.0,
                         std::multiplies<>());
}

int64_t Planner::countWorkgroups() const {
  int64_t count = 1;
  for (unsigned loop : parallel)
    count = llvm::SaturatingMultiply<uint64_t>(
                count, llvm::divideCeil(extents[loop], tile[loop])) &
            INT64_MAX;
  return count;
}

int64_t Planner::getWidth() {
  int64_t bytes = 1;
  for (OpOperand &operand : root->getOpOperands())
    if (&operand == getLargestInput(root) ||
        root.getRank(&operand) >= root.getNumLoops())
      bytes = std::max(bytes, getByteSize(getElementTypeOrSelf(operand.get())));
  return std::max<int64_t>(maxAccessBytes / llvm::PowerOf2Ceil(bytes), 1);
}

int64_t Planner::getThreadsFor(int64_t share) const {
  return std::clamp<int64_t>(llvm::product_of(tile) / share,
                             std::max<int64_t>(target.subgroupSize, 32),
                             busyThreads);
}

int64_t Planner::spendOnParallelLoops(int64_t budget) {
  int64_t spent = 1;
  for (unsigned loop : llvm::reverse(parallel))
    if (tile[loop] == 1 && spent < budget)
      spent *= tile[loop] = roundUpToPower(extents[loop], budget / spent);
  return spent;
}

Plan cg::planGeneral(Planner planner) {
  for (unsigned loop : planner.reduction)
    planner.tile[loop] = 0;
  int64_t threads =
      planner.spendOnParallelLoops(std::min<int64_t>(128, planner.busyThreads));
  return {StrategyKind::General, planner.tile, threads};
}

std::optional<Plan> cg::planElementwise(Planner planner) {
  if (!planner.reduction.empty())
    return std::nullopt;
  linalg::GenericOp root = planner.root;
  int64_t width = planner.getWidth(), budget = planner.busyThreads * width;
  // A transposed input needs a tile that is deep as well as wide, or each
  // access fetches a cache line for one element.
  OpOperand *input = getLargestInput(root);
  for (unsigned loop :
       ArrayRef(planner.parallel).drop_back(!planner.parallel.empty()))
    if (input && root.getRank(input) > 1 && isInnermostFor(root, input, loop))
      budget /= planner.tile[loop] = roundUpToPower(planner.extents[loop], 32);
  planner.spendOnParallelLoops(budget);
  return Plan{StrategyKind::Elementwise, planner.tile,
              planner.getThreadsFor(width)};
}
