// The part of the decoder that computes affine expressions.

#include "Decoder.h"

using namespace mlir;

namespace cg::interp {
namespace {

/// A constant plus multiples of registers. All of it wraps.
struct LinearSum {
  uint64_t constant = 0;
  SmallVector<std::pair<Reg, uint64_t>, 4> terms;
};

struct AffineEmitter {
  Reg emit(AffineExpr expr);
  void addTerms(AffineExpr expr, uint64_t factor, LinearSum &sum);
  Reg emitNonlinear(AffineBinaryOpExpr expr);

  Decoder &d;
  ArrayRef<Reg> dims;
  ArrayRef<Reg> symbols;
};

} // namespace

void AffineEmitter::addTerms(AffineExpr expr, uint64_t factor, LinearSum &sum) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    sum.constant += factor * constant.getValue();
  } else if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    sum.terms.emplace_back(dims[dim.getPosition()], factor);
  } else if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    sum.terms.emplace_back(symbols[symbol.getPosition()], factor);
  } else {
    auto binary = cast<AffineBinaryOpExpr>(expr);
    auto scale = dyn_cast<AffineConstantExpr>(binary.getRHS());
    if (expr.getKind() == AffineExprKind::Add) {
      addTerms(binary.getLHS(), factor, sum);
      addTerms(binary.getRHS(), factor, sum);
    } else if (expr.getKind() == AffineExprKind::Mul && scale) {
      addTerms(binary.getLHS(), factor * scale.getValue(), sum);
    } else {
      sum.terms.emplace_back(emitNonlinear(binary), factor);
    }
  }
}

Reg AffineEmitter::emitNonlinear(AffineBinaryOpExpr expr) {
  Reg lhs = emit(expr.getLHS());
  Reg rhs = emit(expr.getRHS());
  Reg result = d.temporary();
  d.emit([=, kind = expr.getKind()](Thread &t) {
    Slot a = t.scalar(lhs);
    Slot b = t.scalar(rhs);
    auto x = static_cast<int64_t>(a.bits);
    auto y = static_cast<int64_t>(b.bits);
    Slot value{0, std::max(a.taint, b.taint)};
    if (kind == AffineExprKind::Mul)
      value.bits = a.bits * b.bits;
    else if (y <= 0)
      value.taint = std::max(
          value.taint, t.getPoisonTaint("the divisor here is not positive"));
    else if (kind == AffineExprKind::Mod)
      value.bits = llvm::mod(x, y);
    else if (kind == AffineExprKind::FloorDiv)
      value.bits = llvm::divideFloorSigned(x, y);
    else
      value.bits = llvm::divideCeilSigned(x, y);
    t.scalar(result) = value;
  });
  return result;
}

Reg AffineEmitter::emit(AffineExpr expr) {
  LinearSum sum;
  addTerms(expr, 1, sum);
  if (sum.terms.empty())
    return d.constant(sum.constant);
  if (sum.constant == 0 && sum.terms.size() == 1 && sum.terms[0].second == 1)
    return sum.terms[0].first;
  Reg result = d.temporary();
  d.emit([=](Thread &t) {
    Slot total{sum.constant};
    for (auto [reg, factor] : sum.terms) {
      total.bits += t.scalar(reg).bits * factor;
      total.taint = std::max(total.taint, t.scalar(reg).taint);
    }
    t.scalar(result) = total;
  });
  return result;
}

Reg Decoder::emitAffine(AffineExpr expr, ArrayRef<Reg> dims,
                        ArrayRef<Reg> symbols) {
  return AffineEmitter{*this, dims, symbols}.emit(expr);
}

Regs Decoder::emitAffine(AffineMap map, ArrayRef<Reg> operands) {
  Regs results;
  for (AffineExpr expr : map.getResults())
    results.push_back(emitAffine(expr, operands.take_front(map.getNumDims()),
                                 operands.drop_front(map.getNumDims())));
  return results;
}

} // namespace cg::interp
