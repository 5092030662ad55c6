// Recognizing the statistics of rows that a root op reads.

#include "Computation.h"
#include "LoopRoles.h"
#include "Reductions.h"

using namespace mlir;
using namespace cg;

/// For each parallel loop of `op`, the root's loop along which the ops of
/// `computation` read its results. They must all agree.
static FailureOr<SmallVector<std::optional<unsigned>>>
pairParallelLoops(linalg::GenericOp op, Computation &computation) {
  SmallVector<std::optional<unsigned>> paired(op.getNumLoops());
  SmallVector<linalg::GenericOp> users = computation.getOps();
  bool isUsed = false;
  for (OpOperand &use : op->getUses()) {
    auto *user = llvm::find_if(users, [&](linalg::GenericOp candidate) {
      return candidate->isAncestor(use.getOwner());
    });
    if (user == users.end())
      continue;
    if (*user != use.getOwner() || !user->isDpsInput(&use))
      return failure();
    isUsed = true;
    AffineMap read = computation.getRootMap(&use);
    if (!read.isProjectedPermutation(/*allowZeroInResults=*/true))
      return failure();
    for (auto [written, position] : llvm::zip_equal(
             op.getIndexingMapMatchingResult(cast<OpResult>(use.get()))
                 .getResults(),
             read.getResults())) {
      auto own = dyn_cast<AffineDimExpr>(written);
      auto other = dyn_cast<AffineDimExpr>(position);
      if (!own && !other)
        continue;
      if (!own || !other ||
          paired[own.getPosition()].value_or(other.getPosition()) !=
              other.getPosition())
        return failure();
      paired[own.getPosition()] = other.getPosition();
    }
  }
  if (!isUsed)
    return failure();
  return paired;
}

/// Whether `op` is elementwise, or folds its rows in a way that any order may.
static bool worksOnRows(linalg::GenericOp op) {
  return op.hasPureTensorSemantics() && isTileable(op) &&
         (op.getNumReductionLoops() == 0 ||
          (matchCombiners(op) && !matchContraction(op) &&
           !foldsFloats(op, vector::CombiningKind::MUL)));
}

LogicalResult Computation::addStatistic(linalg::GenericOp op) {
  if (loop || op->getBlock() != root->getBlock() || !worksOnRows(op) ||
      !worksOnRows(root))
    return failure();
  FailureOr<SmallVector<std::optional<unsigned>>> paired =
      pairParallelLoops(op, *this);
  if (failed(paired))
    return failure();

  SmallVector<unsigned> row, reduced, reducedByRoot;
  for (unsigned candidate = 0; candidate < root.getNumLoops(); ++candidate)
    if (!llvm::is_contained(*paired, candidate))
      row.push_back(candidate);
  op.getReductionDims(reduced);
  root.getReductionDims(reducedByRoot);
  SmallVector<int64_t> extents = root.getStaticLoopRanges();
  auto isOrIsEmpty = [&](ArrayRef<unsigned> loops) {
    return loops.empty() || loops == ArrayRef(row);
  };
  if (row.empty() || !isOrIsEmpty(rowLoops) || !isOrIsEmpty(reducedByRoot) ||
      (!reduced.empty() && reduced.size() != row.size()) ||
      llvm::any_of(row, [&](unsigned rowLoop) {
        return ShapedType::isDynamic(extents[rowLoop]);
      }))
    return failure();
  for (auto [own, rowLoop] : llvm::zip(reduced, row)) {
    if (op.getStaticLoopRanges()[own] != extents[rowLoop])
      return failure();
    (*paired)[own] = rowLoop;
  }

  rowLoops = std::move(row);
  statistics.insert(
      statistics.begin(),
      {op, llvm::map_to_vector(
               *paired, [](std::optional<unsigned> other) { return *other; })});
  return success();
}
