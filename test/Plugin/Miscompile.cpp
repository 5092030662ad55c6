#include "Miscompile.h"

#include "Slips.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {
struct MiscompilePass final : PassWrapper<MiscompilePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MiscompilePass)

  MiscompilePass() = default;
  MiscompilePass(const MiscompilePass &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "test-miscompile"; }
  StringRef getDescription() const override { return "Get one op wrong"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, math::MathDialect>();
  }

  void runOnOperation() override {
    SmallVector<cg::test::Slip> slips;
    for (auto table : {cg::test::getSlips(), cg::test::getLoweredSlips(),
                       cg::test::getSpirvSlips()})
      llvm::copy_if(table, std::back_inserter(slips),
                    [&](auto &each) { return each.name == how; });
    if (slips.empty()) {
      emitError(getOperation()->getLoc()) << "there is no slip '" << how << "'";
      return signalPassFailure();
    }
    std::vector<std::pair<Operation *, const cg::test::Slip *>> sites;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      for (const cg::test::Slip &slip : slips)
        if (op->getDialect() && slip.fits(op))
          sites.emplace_back(op, &slip);
    });
    if (sites.empty())
      return;
    auto [op, slip] = sites[site % sites.size()];
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    slip->apply(builder, op);
  }

  Option<std::string> how{*this, "how", llvm::cl::init("wrong-operand"),
                          llvm::cl::desc("One of the slips in Slips.cpp")};
  Option<unsigned> site{
      *this, "site",
      llvm::cl::desc("Which of the ops that would do, modulo their number")};
};

/// Sound: `a | b` is `(a ^ b) + (a & b)`.
struct ExpandOr final : OpRewritePattern<arith::OrIOp> {
  using Base::Base;
  LogicalResult matchAndRewrite(arith::OrIOp op,
                                PatternRewriter &rewriter) const override {
    Value either =
        arith::XOrIOp::create(rewriter, op.getLoc(), op.getOperands());
    Value both = arith::AndIOp::create(rewriter, op.getLoc(), op.getOperands());
    rewriter.replaceOpWithNewOp<arith::AddIOp>(op, either, both);
    return success();
  }
};

/// Goes wrong at an `arith.subi`, as the op's attribute `test.fault` says.
struct SpoilSubtraction final : OpRewritePattern<arith::SubIOp> {
  using Base::Base;
  LogicalResult matchAndRewrite(arith::SubIOp op,
                                PatternRewriter &rewriter) const override {
    auto fault = op->getAttrOfType<StringAttr>("test.fault");
    if (!fault)
      return failure();
    if (fault == "crash")
      std::abort();
    Value other = op.getRhs();
    if (fault == "invalid-ir")
      other = arith::IndexCastOp::create(rewriter, op.getLoc(),
                                         rewriter.getIndexType(), other);
    rewriter.replaceOpWithNewOp<arith::MulIOp>(op, op.getType(), op.getLhs(),
                                               other);
    return success();
  }
};

struct RewritePass final : PassWrapper<RewritePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RewritePass)

  StringRef getArgument() const override { return "test-rewrite"; }
  StringRef getDescription() const override {
    return "Apply a sound pattern and a faulty one greedily";
  }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<ExpandOr, SpoilSubtraction>(&getContext());
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().enableFolding(false));
  }
};
} // namespace

void cg::test::registerMiscompilingPasses() {
  PassRegistration<MiscompilePass>();
  PassRegistration<RewritePass>();
}
