#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Computation.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace cg {
#define GEN_PASS_DEF_COLLAPSELOOPSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool canCollapse(Computation &computation) {
  linalg::GenericOp root = computation.root;
  if (computation.loop || !computation.statistics.empty() ||
      root.hasDynamicShape() || root->hasAttr(CgDialect::tileHintAttrName) ||
      !cast<linalg::LinalgOp>(*root).hasOnlyProjectedPermutations())
    return false;
  for (Value operand : root->getOperands())
    if (auto load = operand.getDefiningOp<bufferization::ToTensorOp>())
      if (!isStaticAndDense(load.getBuffer()))
        return false;
  return computation.epilogue ||
         llvm::all_of(computation.stores, [](auto store) {
           return isStaticAndDense(store.getDest());
         });
}

/// The runs of loops that every operand has side by side, or not at all. An
/// epilogue needs the parallel loops as they are.
static SmallVector<ReassociationIndices> findRuns(Computation &computation) {
  linalg::GenericOp op = computation.root;
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  SmallVector<ReassociationIndices> runs;
  for (int64_t loop = 0; loop < op.getNumLoops(); ++loop) {
    if (loop == 0 || iterators[loop] != iterators[loop - 1] ||
        (computation.epilogue && linalg::isParallelIterator(iterators[loop])) ||
        !linalg::areDimSequencesPreserved(op.getIndexingMapsArray(),
                                          {{loop - 1, loop}}))
      runs.emplace_back();
    runs.back().push_back(loop);
  }
  llvm::erase_if(runs, [](ArrayRef<int64_t> run) { return run.size() == 1; });
  return runs;
}

/// What `collapse` computes, from a buffer or a fill of the collapsed shape.
static Value collapseAtSource(OpBuilder &builder,
                              tensor::CollapseShapeOp collapse) {
  Location loc = collapse.getLoc();
  if (auto load = collapse.getSrc().getDefiningOp<bufferization::ToTensorOp>())
    return loadTensor(
        builder, load.getLoc(),
        memref::CollapseShapeOp::create(builder, loc, load.getBuffer(),
                                        collapse.getReassociationIndices()));
  Value empty =
      tensor::EmptyOp::create(builder, loc, collapse.getType(), ValueRange());
  return fillLike(builder, collapse.getSrc(), empty);
}

static void collapseLoops(Computation &computation) {
  IRRewriter rewriter(computation.root);
  FailureOr<linalg::CollapseResult> collapsed = linalg::collapseOpIterationDims(
      computation.root, findRuns(computation), rewriter);
  if (failed(collapsed))
    return;
  rewriter.replaceOp(computation.root, collapsed->results);
  rewriter.setInsertionPoint(collapsed->collapsedOp);
  for (OpOperand &operand : collapsed->collapsedOp->getOpOperands())
    if (auto collapse = operand.get().getDefiningOp<tensor::CollapseShapeOp>())
      operand.set(collapseAtSource(rewriter, collapse));
  for (auto store : computation.stores) {
    auto expand = store.getSource().getDefiningOp<tensor::ExpandShapeOp>();
    if (!expand)
      continue;
    rewriter.setInsertionPoint(store);
    store.getSourceMutable().assign(expand.getSrc());
    store.getDestMutable().assign(memref::CollapseShapeOp::create(
        rewriter, store.getLoc(), store.getDest(),
        expand.getReassociationIndices()));
  }
}

namespace {
struct CollapseLoops final : cg::impl::CollapseLoopsPassBase<CollapseLoops> {
  void runOnOperation() override {
    getOperation().walk([](gpu::LaunchOp launch) {
      std::optional<Computation> computation = matchComputation(launch);
      if (getStrategy(launch) || !computation || !canCollapse(*computation))
        return;
      collapseLoops(*computation);
      eraseDeadOps(launch);
    });
  }
};
} // namespace
