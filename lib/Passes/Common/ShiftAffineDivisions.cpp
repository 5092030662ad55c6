#include "Passes.h"

namespace cg {
#define GEN_PASS_DEF_SHIFTAFFINEDIVISIONSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Rewrites the expression of one op, with a new symbol for each division.
class DivisionShifter {
public:
  explicit DivisionShifter(affine::AffineApplyOp op)
      : op(op), builder(op.getLoc(), op), operands(op.getOperands()) {}

  void run() {
    AffineExpr expr = rewrite(op.getAffineMap().getResult(0));
    if (shifted.empty())
      return;
    op.replaceAllUsesWith(evaluate(expr));
    op.erase();
  }

private:
  AffineExpr rewrite(AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary)
      return expr;
    if (AffineExpr known = shifted.lookup(expr))
      return known;
    AffineExpr left = rewrite(binary.getLHS());
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    bool isQuotient = expr.getKind() == AffineExprKind::FloorDiv;
    if ((!isQuotient && expr.getKind() != AffineExprKind::Mod) || !divisor ||
        divisor.getValue() <= 0 || !llvm::isPowerOf2_64(divisor.getValue()))
      return getAffineBinaryOpExpr(expr.getKind(), left,
                                   rewrite(binary.getRHS()));
    Value dividend = evaluate(left);
    Value bits = arith::ConstantIndexOp::create(
        builder, isQuotient ? llvm::Log2_64(divisor.getValue())
                            : divisor.getValue() - 1);
    AffineExpr symbol = builder.getAffineSymbolExpr(countSymbols());
    operands.push_back(
        isQuotient ? builder.createOrFold<arith::ShRSIOp>(dividend, bits)
                   : builder.createOrFold<arith::AndIOp>(dividend, bits));
    return shifted[expr] = symbol;
  }

  unsigned countSymbols() {
    return operands.size() - op.getAffineMap().getNumDims();
  }

  Value evaluate(AffineExpr expr) {
    AffineMap map =
        AffineMap::get(op.getAffineMap().getNumDims(), countSymbols(), expr);
    SmallVector<Value> used = operands;
    affine::canonicalizeMapAndOperands(&map, &used);
    return builder.createOrFold<affine::AffineApplyOp>(map, used);
  }

  affine::AffineApplyOp op;
  ImplicitLocOpBuilder builder;
  SmallVector<Value> operands;
  DenseMap<AffineExpr, AffineExpr> shifted;
};

struct ShiftAffineDivisions final
    : cg::impl::ShiftAffineDivisionsPassBase<ShiftAffineDivisions> {
  void runOnOperation() override {
    getOperation()->walk([](affine::AffineApplyOp op) {
      // An affine loop or access may need the result to stay affine.
      if (llvm::none_of(op->getUsers(), [](Operation *user) {
            return isa_and_nonnull<affine::AffineDialect>(user->getDialect()) &&
                   !isa<affine::AffineMinOp, affine::AffineMaxOp>(user);
          }))
        DivisionShifter(op).run();
    });
  }
};
} // namespace
