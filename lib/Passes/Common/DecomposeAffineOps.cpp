#include "Passes.h"

#include "Passes/Kernel/Kernels.h"

#include "Support/Sources.h"
#include "llvm/ADT/TypeSwitch.h"
#include <map>

namespace cg {
#define GEN_PASS_DEF_DECOMPOSEAFFINEOPSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The terms of `expr`, with products of sums multiplied out.
static SmallVector<AffineExpr> getTerms(AffineExpr expr) {
  if (expr.getKind() != AffineExprKind::Add &&
      expr.getKind() != AffineExprKind::Mul)
    return {expr};
  auto binary = cast<AffineBinaryOpExpr>(expr);
  SmallVector<AffineExpr> left = getTerms(binary.getLHS());
  SmallVector<AffineExpr> right = getTerms(binary.getRHS());
  if (expr.getKind() == AffineExprKind::Add) {
    left.append(right);
    return left;
  }
  SmallVector<AffineExpr> products;
  for (AffineExpr a : left)
    for (AffineExpr b : right)
      products.push_back(a * b);
  return products;
}

namespace {
/// In how many nested loops each value varies.
class LoopDepths {
public:
  unsigned of(Value value) {
    return lookUpOrCompute(
        depths, value,
        [](Value source) {
          return canBeHoisted(source) ? getDefiningOperands(source)
                                      : ValueRange();
        },
        [&](Value source) { return compute(source); });
  }

  static unsigned countLoopsAround(Value value) {
    unsigned depth = 0;
    for (Operation *op = value.getParentBlock()->getParentOp(); op;
         op = op->getParentOp())
      depth += isa<LoopLikeOpInterface>(op);
    return depth;
  }

private:
  static bool canBeHoisted(Value value) {
    Operation *op = value.getDefiningOp();
    return op && op->getNumRegions() == 0 && isPure(op);
  }

  unsigned compute(Value value) const {
    if (!canBeHoisted(value))
      return countLoopsAround(value);
    unsigned depth = 0;
    for (Value operand : getDefiningOperands(value))
      depth = std::max(depth, depths.at(operand));
    return depth;
  }

  DenseMap<Value, unsigned> depths;
};
} // namespace

/// In how many nested loops `expr`, a part of `map`, varies.
static unsigned getDepth(AffineExpr expr, AffineMap map, ValueRange operands,
                         LoopDepths &depths) {
  unsigned depth = 0;
  for (auto [position, operand] : llvm::enumerate(operands))
    if (position < map.getNumDims()
            ? expr.isFunctionOfDim(position)
            : expr.isFunctionOfSymbol(position - map.getNumDims()))
      depth = std::max(depth, depths.of(operand));
  return depth;
}

static Value decompose(affine::AffineApplyOp op, LoopDepths &depths) {
  AffineMap map = op.getAffineMap();
  OpBuilder builder(op);
  constexpr unsigned constantDepth = -1;
  std::map<unsigned, AffineExpr> groups;
  for (AffineExpr term : getTerms(map.getResult(0))) {
    unsigned depth = isa<AffineConstantExpr>(term)
                         ? constantDepth
                         : getDepth(term, map, op.getOperands(), depths);
    auto [group, isNew] = groups.try_emplace(depth, term);
    if (!isNew)
      group->second = group->second + term;
  }

  Value sum;
  for (AffineExpr expr : llvm::make_second_range(groups)) {
    // Without its unused operands, each part can be hoisted by itself.
    AffineMap part =
        AffineMap::get(map.getNumDims(), map.getNumSymbols(), expr);
    SmallVector<Value> operands = op.getOperands();
    affine::canonicalizeMapAndOperands(&part, &operands);
    Value value = builder.createOrFold<affine::AffineApplyOp>(op.getLoc(), part,
                                                              operands);
    sum = sum ? builder.createOrFold<arith::AddIOp>(op.getLoc(), sum, value)
              : value;
  }
  return sum;
}

/// `divisor`, or 1 in place of 0.
static Value makeNonZero(Operation *user, Value divisor) {
  ImplicitLocOpBuilder builder(user->getLoc(), user);
  Value one =
      arith::ConstantOp::create(builder, builder.getOneAttr(divisor.getType()));
  return arith::MaxUIOp::create(builder, divisor, one);
}

/// Upstream hoists these divisions from a loop that does not run, where their
/// divisor may be 0. LLVM would conclude that it is not.
static void guardDivisor(Operation *op, LoopDepths &depths) {
  if (!isa<arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp>(op))
    return;
  Value divisor = op->getOperand(1), result = op->getResult(0);
  if (matchPattern(divisor, m_NonZero()) ||
      depths.of(result) == LoopDepths::countLoopsAround(result))
    return;
  op->setOperand(1, makeNonZero(op, divisor));
}

/// The same for the basis by which `op` divides.
static void guardBasis(affine::AffineDelinearizeIndexOp op,
                       LoopDepths &depths) {
  Value result = op.getResult(0);
  if (depths.of(result) != LoopDepths::countLoopsAround(result))
    for (OpOperand &size : op.getDynamicBasisMutable())
      size.set(makeNonZero(op, size.get()));
}

/// The same for the divisions in the map of `op`.
template <typename AffineOp>
static void guardMap(AffineOp op, LoopDepths &depths) {
  AffineMap map = op.getAffineMap();
  SmallVector<Value> operands = op->getOperands();
  unsigned loops = LoopDepths::countLoopsAround(op.getResult());
  auto widen = [&](ArrayRef<AffineExpr> exprs) {
    return AffineMap::get(map.getNumDims(), operands.size() - map.getNumDims(),
                          exprs, op.getContext());
  };
  auto guard = [&](AffineExpr expr, auto &self) -> AffineExpr {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary)
      return expr;
    AffineExpr left = self(binary.getLHS(), self);
    AffineExpr right = self(binary.getRHS(), self);
    if (expr.getKind() != AffineExprKind::Add &&
        expr.getKind() != AffineExprKind::Mul &&
        !isa<AffineConstantExpr>(right) &&
        getDepth(expr, map, op->getOperands(), depths) < loops) {
      OpBuilder builder(op);
      AffineMap part = widen(right);
      SmallVector<Value> used = operands;
      affine::canonicalizeMapAndOperands(&part, &used);
      right = builder.getAffineSymbolExpr(operands.size() - map.getNumDims());
      operands.push_back(
          makeNonZero(op, builder.createOrFold<affine::AffineApplyOp>(
                              op.getLoc(), part, used)));
    }
    return getAffineBinaryOpExpr(expr.getKind(), left, right);
  };
  SmallVector<AffineExpr> results = llvm::map_to_vector(
      map.getResults(), [&](AffineExpr expr) { return guard(expr, guard); });
  if (operands.size() == op->getNumOperands())
    return;
  op.setMap(widen(results));
  op->setOperands(operands);
}

namespace {
struct DecomposeAffineOps final
    : cg::impl::DecomposeAffineOpsPassBase<DecomposeAffineOps> {
  void runOnOperation() override {
    LoopDepths depths;
    for (Operation *op : collectKernelOps<Operation *>(getOperation()))
      TypeSwitch<Operation *>(op)
          .Case<affine::AffineApplyOp, affine::AffineMinOp,
                affine::AffineMaxOp>(
              [&](auto mapped) { guardMap(mapped, depths); })
          .Case([&](affine::AffineDelinearizeIndexOp split) {
            guardBasis(split, depths);
          })
          .Default([&](Operation *) { guardDivisor(op, depths); });
    for (auto op : collectKernelOps<affine::AffineApplyOp>(getOperation()))
      op.replaceAllUsesWith(decompose(op, depths));
    eraseDeadOps(getOperation());
  }
};
} // namespace
