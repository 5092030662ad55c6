#include "ScalarExprs.h"

#include "Dialect/CgDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;
using ExprKind = Expr::Kind;

static Expr combine(ExprKind kind, const Expr &lhs, const Expr &rhs) {
  return Expr::get(kind, {lhs, rhs});
}

unsigned cg::getScalarWidth(Value value) {
  Type type = value.getType();
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static Expr zeroExtend(const Expr &value, unsigned width) {
  return width == 64 ? value
                     : combine(ExprKind::And, value, llvm::maxUIntN(width));
}

static Expr translateAffine(AffineExpr expr, unsigned numDims,
                            ArrayRef<Expr> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Expr lhs = translateAffine(binary.getLHS(), numDims, operands);
  Expr rhs = translateAffine(binary.getRHS(), numDims, operands);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::FloorDiv:
    return combine(ExprKind::FloorDiv, lhs, rhs);
  case AffineExprKind::CeilDiv:
    return combine(ExprKind::CeilDiv, lhs, rhs);
  default:
    return lhs - combine(ExprKind::FloorDiv, lhs, rhs) * rhs;
  }
}

/// Joins the results of `map` with `kind`.
static Expr reduceAffine(ExprKind kind, AffineMap map,
                         ArrayRef<Expr> operands) {
  Expr result = translateAffine(map.getResult(0), map.getNumDims(), operands);
  for (AffineExpr expr : map.getResults().drop_front())
    result = combine(kind, result,
                     translateAffine(expr, map.getNumDims(), operands));
  return result;
}

/// Sign extension keeps the unsigned order, so the operands need no masks.
static Expr translateComparison(arith::CmpIPredicate predicate, const Expr &a,
                                const Expr &b) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return combine(ExprKind::Equal, a, b);
  case slt:
    return combine(ExprKind::LessS, a, b);
  case sgt:
    return combine(ExprKind::LessS, b, a);
  case ult:
    return combine(ExprKind::LessU, a, b);
  case ugt:
    return combine(ExprKind::LessU, b, a);
  default:
    return 1 - translateComparison(arith::invertPredicate(predicate), a, b);
  }
}

static std::optional<Expr> translateBinary(Operation *op, const Expr &a,
                                           const Expr &b) {
  using enum Expr::Kind;
  unsigned width = getScalarWidth(op->getOperand(0));
  Expr ua = zeroExtend(a, width), ub = zeroExtend(b, width);
  auto pick = [&](const Expr &ifLess, const Expr &otherwise) {
    return Expr::get(Select, {combine(LessU, a, b), ifLess, otherwise});
  };
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return translateComparison(compare.getPredicate(), a, b);
  if (isa<arith::MinUIOp, arith::MaxUIOp>(op))
    return isa<arith::MinUIOp>(op) ? pick(a, b) : pick(b, a);
  if (isa<arith::CeilDivUIOp>(op))
    return Expr::get(Select, {ua, combine(DivU, ua - 1, ub) + 1, 0});

  static const llvm::StringMap<ExprKind> kinds = {
      {"arith.addi", Add},
      {"arith.subi", Sub},
      {"arith.muli", Mul},
      {"arith.divsi", DivS},
      {"arith.divui", DivU},
      {"arith.remsi", RemS},
      {"arith.remui", RemU},
      {"arith.floordivsi", FloorDiv},
      {"arith.ceildivsi", CeilDiv},
      {"arith.minsi", Min},
      {"arith.maxsi", Max},
      {"arith.andi", And},
      {"arith.ori", Or},
      {"arith.xori", Xor},
      {"arith.shli", Shl},
      {"arith.shrsi", ShrS},
      {"arith.shrui", ShrU}};
  auto found = kinds.find(op->getName().getStringRef());
  if (found == kinds.end())
    return std::nullopt;
  ExprKind kind = found->second;
  return llvm::is_contained({DivU, RemU, ShrU}, kind) ? combine(kind, ua, ub)
                                                      : combine(kind, a, b);
}

/// The result of `op`, with any bits above its width.
static std::optional<Expr> translateUnwrapped(Operation *op,
                                              ArrayRef<Expr> operands) {
  if (APInt value; matchPattern(op, m_ConstantInt(&value)))
    return value.getSExtValue();
  if (FloatAttr value; matchPattern(op, m_Constant(&value)))
    return value.getValue().bitcastToAPInt().getSExtValue();
  return TypeSwitch<Operation *, std::optional<Expr>>(op)
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp,
            arith::BitcastOp, OpaqueOp>([&](auto) { return operands[0]; })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>([&](Operation *) {
        return zeroExtend(operands[0], getScalarWidth(op->getOperand(0)));
      })
      .Case([&](arith::SelectOp) {
        return Expr::get(ExprKind::Select, operands);
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp>([&](auto affineOp) {
        return reduceAffine(ExprKind::Min, affineOp.getMap(), operands);
      })
      .Case([&](affine::AffineMaxOp max) {
        return reduceAffine(ExprKind::Max, max.getMap(), operands);
      })
      .Default([&](Operation *) -> std::optional<Expr> {
        if (isa<UnrealizedConversionCastOp>(op) && operands.size() == 1)
          return operands[0];
        if (operands.size() == 2)
          return translateBinary(op, operands[0], operands[1]);
        return std::nullopt;
      });
}

std::optional<Expr> cg::translateScalarOp(Operation *op,
                                          ArrayRef<Expr> operands) {
  auto isScalar = [](Value value) {
    return value.getType().isIntOrIndexOrFloat() && getScalarWidth(value) <= 64;
  };
  if (op->getNumResults() != 1 || !isScalar(op->getResult(0)) ||
      !llvm::all_of(op->getOperands(), isScalar))
    return std::nullopt;
  std::optional<Expr> result = translateUnwrapped(op, operands);
  if (!result)
    return std::nullopt;
  return combine(ExprKind::SignExtend, *result,
                 getScalarWidth(op->getResult(0)));
}

bool cg::fitsInBundle(const Expr &expr) {
  constexpr int64_t maxNodes = 1 << 16, maxDepth = 4000;
  SmallVector<std::pair<const Expr *, int64_t>> worklist = {{&expr, 1}};
  for (int64_t nodes = 1; !worklist.empty(); ++nodes) {
    auto [node, depth] = worklist.pop_back_val();
    if (nodes > maxNodes || depth > maxDepth)
      return false;
    for (const Expr &operand : node->getOperands())
      worklist.emplace_back(&operand, depth + 1);
  }
  return true;
}
