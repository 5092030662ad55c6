#include "cg/Passes/Preprocess/Passes.h"

#include "cg/Passes/Support/LoopRoles.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cg {
#define GEN_PASS_DEF_FUSEELEMENTWISEPASS
#include "cg/Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether a contraction is still one with `producer` fused into `operand`.
static bool keepsContraction(linalg::LinalgOp producer, OpOperand *operand) {
  if (producer.getNumDpsInputs() != 1)
    return false;
  auto ops = producer.getBlock()->without_terminator();
  if (ops.empty())
    return true;
  auto consumer = cast<linalg::LinalgOp>(operand->getOwner());
  auto isExtension =
      llvm::IsaPred<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>;
  return llvm::hasSingleElement(ops) && isExtension(&*ops.begin()) &&
         llvm::none_of(consumer.getMatchingBlockArgument(operand).getUsers(),
                       isExtension);
}

static bool shouldFuse(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<linalg::LinalgOp>();
  auto consumer = dyn_cast<linalg::LinalgOp>(operand->getOwner());
  if (!producer || !consumer || producer->getBlock() != consumer->getBlock() ||
      !llvm::all_of(producer->getUsers(),
                    [&](Operation *user) { return user == consumer; }))
    return false;
  // A window would compute each element many times over.
  if (!consumer.getMatchingIndexingMap(operand).isProjectedPermutation(
          /*allowZeroInResults=*/true))
    return false;
  return !matchContraction(consumer) || keepsContraction(producer, operand);
}

namespace {
struct FuseElementwise final
    : cg::impl::FuseElementwisePassBase<FuseElementwise> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseOpsFusionPatterns(patterns, shouldFuse);
    // A size query would count as a second consumer.
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    tensor::populateFoldTensorEmptyPatterns(patterns);
    if (failed(applyPatternsGreedily(
            getOperation(), std::move(patterns),
            GreedyRewriteConfig().setUseTopDownTraversal())))
      signalPassFailure();
  }
};
} // namespace
