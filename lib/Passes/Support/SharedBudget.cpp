// Keeping a reduction's plan within the shared memory of its target.

#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/LoopRoles.h"
#include "cg/Passes/Support/StrategyRules.h"

using namespace mlir;
using namespace cg;

bool cg::fitsSharedMemory(const Plan &plan, linalg::GenericOp root,
                          const Target &target) {
  if (plan.kind != StrategyKind::Reduction)
    return true;
  // For each result, each subgroup leaves a row of partial results.
  int64_t row = 1;
  for (unsigned loop : getParallelLoops(root))
    row *= plan.tile[loop];
  int64_t rows = plan.threads / std::max<int64_t>(target.subgroupSize, 1);
  int64_t values = std::min(row * rows, llvm::product_of(plan.tile));
  int64_t total = 0;
  for (Type type : root.getResultTypes()) {
    // Vulkan widens narrow elements to a word.
    int64_t bytes =
        values * std::max<int64_t>(getByteSize(getElementTypeOrSelf(type)), 4);
    // Many rows are combined in rounds, each of a sixteenth of the last.
    total += bytes + bytes / 8 + 2 * sharedBufferAlignment;
  }
  // A selection also agrees on a position.
  if (root.hasIndexSemantics())
    total *= 2;
  return total <= target.maxSharedBytes;
}

LogicalResult cg::shrinkToSharedMemory(Plan &plan, linalg::GenericOp root,
                                       const Target &target) {
  SmallVector<unsigned> loops = getParallelLoops(root);
  while (!fitsSharedMemory(plan, root, target)) {
    auto *widest = llvm::max_element(loops, [&](unsigned a, unsigned b) {
      return plan.tile[a] < plan.tile[b];
    });
    if (widest != loops.end() && plan.tile[*widest] > 1)
      plan.tile[*widest] /= 2;
    else if (plan.threads > target.getThreadGranule())
      plan.threads /= 2;
    else
      return failure();
  }
  return success();
}
