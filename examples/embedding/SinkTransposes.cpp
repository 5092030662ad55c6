// A pass plugin with one pass, which has a bug on purpose.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {
/// expand_shape(transpose(x)) becomes transpose(expand_shape(x)), which brings
/// the transpose next to the op that it can be fused into.
struct SinkTransposeBelowExpand final
    : OpRewritePattern<tensor::ExpandShapeOp> {
  SinkTransposeBelowExpand(MLIRContext *context, bool isMended)
      : OpRewritePattern(context), isMended(isMended) {}

  LogicalResult matchAndRewrite(tensor::ExpandShapeOp expand,
                                PatternRewriter &rewriter) const override {
    auto transpose = expand.getSrc().getDefiningOp<linalg::TransposeOp>();
    RankedTensorType type = expand.getResultType();
    if (!transpose || !type.hasStaticShape())
      return rewriter.notifyMatchFailure(expand, "not of a static transpose");

    // Undo the transpose on whole groups of dimensions.
    SmallVector<ReassociationIndices> groups = expand.getReassociationIndices();
    SmallVector<ReassociationIndices> sourceGroups;
    SmallVector<int64_t> order;
    for (int64_t group : invertPermutationVector(transpose.getPermutation())) {
      ReassociationIndices &renumbered = sourceGroups.emplace_back();
      for (int64_t dimension : groups[group]) {
        renumbered.push_back(order.size());
        order.push_back(dimension);
      }
    }

    // The bug: `groups` describes the transposed tensor, not its source. The
    // two agree as long as the transpose leaves the split dimension in place.
    Location loc = expand.getLoc();
    Value expanded = tensor::ExpandShapeOp::create(
        rewriter, loc, type.clone(applyPermutation(type.getShape(), order)),
        transpose.getInput(), isMended ? sourceGroups : groups);
    Value empty = tensor::EmptyOp::create(rewriter, loc, type, ValueRange());
    rewriter.replaceOpWithNewOp<linalg::TransposeOp>(
        expand, expanded, empty, invertPermutationVector(order));
    return success();
  }

  bool isMended;
};

struct SinkTransposes final : PassWrapper<SinkTransposes, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SinkTransposes)

  SinkTransposes() = default;
  SinkTransposes(const SinkTransposes &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "example-sink-transposes"; }
  StringRef getDescription() const override {
    return "Move transposes below the reshapes of their results";
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<SinkTransposeBelowExpand>(&getContext(), mended.getValue());
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }

  Option<bool> mended{*this, "mended", llvm::cl::desc("Run without the bug")};
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ExamplePlugin", "1.0",
          [] { PassRegistration<SinkTransposes>(); }};
}
