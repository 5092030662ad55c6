#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Reductions.h"
#include "Passes/Plan/VectorObstacles.h"
#include "Producers.h"
#include "SplitOp.h"

namespace cg {
#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The longest reduction loop that is in no window.
static std::optional<unsigned> findLoopToSplit(linalg::GenericOp op) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  for (AffineMap map : op.getIndexingMapsArray())
    for (AffineExpr expr : map.getResults())
      llvm::erase_if(loops, [&](unsigned loop) {
        return expr.isFunctionOfDim(loop) && !isa<AffineDimExpr>(expr);
      });
  if (loops.empty())
    return std::nullopt;
  return *llvm::max_element(
      loops, [&](unsigned a, unsigned b) { return extents[a] < extents[b]; });
}

/// How many parts would occupy `target` and still be worth a second kernel.
static int64_t countUsefulParts(linalg::GenericOp op, const Target &target) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  auto multiply = [&](ArrayRef<unsigned> loops) {
    double product = 1;
    for (unsigned loop : loops)
      product *= double(extents[loop]);
    return product;
  };
  SmallVector<unsigned> parallel = getParallelLoops(op), reduction;
  op.getReductionDims(reduction);
  double results = multiply(parallel), terms = multiply(reduction);
  auto units = double(target.computeUnits);

  if (std::optional<Contraction> contraction = matchContraction(op)) {
    // Narrow sums of such a target keep their order.
    if (target.matrixUnit && target.matrixUnit->keepsHalfSums &&
        getElementTypeOrSelf(op.getResult(0)).isF16())
      return 1;
    double tiles = results;
    for (ArrayRef<unsigned> side : {contraction->rows, contraction->columns})
      tiles *= std::ceil(multiply(side) / 64) / multiply(side);
    // Very long sums gain from as many parts as make room for large tiles.
    if (tiles >= units && tiles < 3 * units && terms >= 5120)
      return int64_t(std::min(std::ceil(4 * units / tiles), terms / 2560));
    if (tiles >= units || terms < 2048)
      return 1;
    return int64_t(std::min(2 * units / tiles, terms / 512));
  }
  // A reduction down columns takes several of them in a workgroup, unless its
  // input stays in the cache.
  OpOperand *input = getLargestInput(op);
  double workgroups = results;
  for (unsigned loop : parallel)
    if (input && results * terms >= 1 << 20 && isInnermostFor(op, input, loop))
      workgroups /= double(std::min<int64_t>(extents[loop], 32));
  double points = results * terms / workgroups;
  if (workgroups >= 2 * units || points <= 32768 || results * terms < 1 << 17)
    return 1;
  return int64_t(std::min(8 * units / workgroups, points / 8192));
}

/// The length of each of about `parts` parts. One that leaves no rest saves a
/// kernel, and a multiple of 64 keeps tiles whole and aligned.
static int64_t chooseLength(int64_t extent, int64_t parts) {
  for (int64_t granule : {64, 8})
    for (int64_t fewer = parts; 2 * fewer > parts && fewer > 1; --fewer)
      if (extent % (fewer * granule) == 0)
        return extent / fewer;
  int64_t length = std::max<int64_t>(extent / parts, 1);
  return length < 128 ? length : length - length % 64;
}

static bool canSplit(linalg::GenericOp op) {
  auto isStorable = [](Type type) {
    Type element = getElementTypeOrSelf(type);
    return element.isIndex() || element.getIntOrFloatBitWidth() >= 8;
  };
  if (!asRoot(op) || !isTileable(op) || op.hasDynamicShape() ||
      findBodyObstacle(op) || op->hasAttr(CgDialect::tileHintAttrName) ||
      !llvm::all_of(op.getResultTypes(), isStorable))
    return false;
  if (matchCombiners(op))
    return !foldsFloats(op, vector::CombiningKind::MUL);
  // A part that takes no element yields the initial key, which must not win.
  std::optional<Selection> selection = matchSelection(op);
  return selection && selection->keepsFirst && op.getNumReductionLoops() == 1;
}

namespace {
struct SplitReductions final
    : cg::impl::SplitReductionsPassBase<SplitReductions> {
  using Base::Base;

  void runOnOperation() override {
    const Target *target = findTargetOf(getOperation());
    for (auto op :
         llvm::to_vector(getOperation().getOps<linalg::GenericOp>())) {
      std::optional<unsigned> loop =
          canSplit(op) ? findLoopToSplit(op) : std::nullopt;
      int64_t wanted = parts != 0       ? parts
                       : target && loop ? countUsefulParts(op, *target)
                                        : 1;
      if (!loop || wanted < 2)
        continue;
      int64_t extent = op.getStaticLoopRanges()[*loop];
      int64_t length = parts != 0 && extent % parts == 0
                           ? extent / parts
                           : chooseLength(extent, std::min(wanted, extent));
      if (extent / length > 1)
        splitOp(op, *loop, length);
    }
  }
};
} // namespace
