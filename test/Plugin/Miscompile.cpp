#include "Miscompile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

static bool nameEndsWithAnyOf(Operation *op, ArrayRef<StringRef> endings) {
  return llvm::any_of(endings, [&](StringRef ending) {
    return op->getName().getStringRef().ends_with_insensitive(ending);
  });
}

/// The last index of an access that reads, or null.
static OpOperand *findReadIndex(Operation *op) {
  OpOperand *last = nullptr;
  if (nameEndsWithAnyOf(op, {".load", ".transfer_read", ".ldmatrix"}))
    for (OpOperand &operand : op->getOpOperands())
      last = operand.get().getType().isIndex() ? &operand : last;
  return last;
}

namespace {
enum class Slip { DropBarrier, WrongOperand, ShortLoop, WrongOffset };

struct MiscompilePass final : PassWrapper<MiscompilePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MiscompilePass)

  MiscompilePass() = default;
  MiscompilePass(const MiscompilePass &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "test-miscompile"; }
  StringRef getDescription() const override { return "Get one op wrong"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect>();
  }

  void runOnOperation() override {
    std::vector<Operation *> sites;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isSite(op))
        sites.push_back(op);
    });
    if (!sites.empty())
      slipAt(sites[site % sites.size()]);
  }

  bool isSite(Operation *op) const {
    switch (how.getValue()) {
    case Slip::DropBarrier:
      return nameEndsWithAnyOf(op, {"barrier", "barrier0"});
    case Slip::WrongOperand:
      return nameEndsWithAnyOf(op, {"addf", "mulf", "fadd", "fmul", "fma"}) &&
             op->getOperand(0) != op->getOperand(1);
    case Slip::ShortLoop:
      return isa<scf::ForOp>(op);
    case Slip::WrongOffset:
      return findReadIndex(op);
    }
  }

  void slipAt(Operation *op) const {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    switch (how.getValue()) {
    case Slip::DropBarrier:
      return op->erase();
    case Slip::WrongOperand:
      return op->setOperand(1, op->getOperand(0));
    case Slip::ShortLoop: {
      auto loop = cast<scf::ForOp>(op);
      return loop.setUpperBound(
          arith::SubIOp::create(builder, loop.getUpperBound(), loop.getStep()));
    }
    case Slip::WrongOffset: {
      OpOperand *index = findReadIndex(op);
      return index->set(arith::AddIOp::create(
          builder, index->get(), arith::ConstantIndexOp::create(builder, 1)));
    }
    }
  }

  Option<Slip> how{
      *this, "how", llvm::cl::init(Slip::WrongOperand),
      llvm::cl::values(
          clEnumValN(Slip::DropBarrier, "drop-barrier", "Erase a barrier"),
          clEnumValN(Slip::WrongOperand, "wrong-operand",
                     "Use a float op's first operand twice"),
          clEnumValN(Slip::ShortLoop, "short-loop",
                     "Leave out a loop's last iteration"),
          clEnumValN(Slip::WrongOffset, "wrong-offset",
                     "Read one element further on"))};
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
