#include "cg/Passes/Vulkan/Passes.h"

#include "FloatFunctions.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "cg/Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The emulation of i64 knows only arith's ops.
static LogicalResult expandWideAbs(math::AbsIOp op, PatternRewriter &rewriter) {
  if (!op.getType().isInteger(64))
    return failure();
  Value zero = arith::ConstantIntOp::create(rewriter, op.getLoc(), 0, 64);
  Value negated =
      arith::SubIOp::create(rewriter, op.getLoc(), zero, op.getOperand());
  rewriter.replaceOpWithNewOp<arith::MaxSIOp>(op, op.getOperand(), negated);
  return success();
}

/// Vulkan counts the bits of an i32 only.
template <typename OpT>
static LogicalResult expandWideCount(OpT op, PatternRewriter &rewriter) {
  if (!op.getType().isInteger(64))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto countLow = [&](Value bits) -> Value {
    return OpT::create(
        builder, arith::TruncIOp::create(builder, builder.getI32Type(), bits));
  };
  Value first = countLow(op.getOperand());
  Value second = countLow(arith::ShRUIOp::create(
      builder, op.getOperand(), arith::ConstantIntOp::create(builder, 32, 64)));
  if (std::is_same_v<OpT, math::CountLeadingZerosOp>)
    std::swap(first, second);
  Value count = arith::AddIOp::create(builder, first, second);
  if (!std::is_same_v<OpT, math::CtPopOp>) {
    Value goesOn =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, first,
                              arith::ConstantIntOp::create(builder, 32, 32));
    count = arith::SelectOp::create(builder, goesOn, count, first);
  }
  rewriter.replaceOpWithNewOp<arith::ExtUIOp>(op, op.getType(), count);
  return success();
}

/// GLSL has these for f64 too.
static bool isAlgebraic(Operation *op) {
  return isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
             math::FmaOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
             math::RoundEvenOp, math::RoundOp, math::RsqrtOp, math::SqrtOp,
             math::TruncOp>(op);
}

namespace {
struct ExpandMath final : cg::impl::ExpandMathPassBase<ExpandMath> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    addFloatExpansions(all);
    all.add(expandWideAbs)
        .add(expandWideCount<math::CountLeadingZerosOp>)
        .add(expandWideCount<math::CountTrailingZerosOp>)
        .add(expandWideCount<math::CtPopOp>);
    math::populateExpansionPatterns(all, {"exp2", "fpowi"});
    populateMathPolynomialApproximationPatterns(all, [](StringRef name) {
      return llvm::is_contained({"math.acos", "math.asin", "math.atan",
                                 "math.erf", "math.erfc", "math.tanh"},
                                name);
    });
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (isa<arith::RemFOp>(op) && isa<FloatType>(op->getResult(0).getType()))
        ops.push_back(op);
      if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
          isa<math::FmaOp>(op))
        return WalkResult::advance();
      if (op->getOperand(0).getType().isF64() && !isAlgebraic(op) &&
          !isa<math::ExpOp>(op))
        return emitError(op->getLoc())
               << "Vulkan has no '" << op->getName() << "' of f64";
      if (!isa<VectorType>(op->getOperand(0).getType()))
        ops.push_back(op);
      return WalkResult::advance();
    });
    if (result.wasInterrupted() ||
        failed(applyOpPatternsGreedily(
            ops, patterns,
            GreedyRewriteConfig().setStrictness(
                GreedyRewriteStrictness::ExistingAndNewOps))))
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
