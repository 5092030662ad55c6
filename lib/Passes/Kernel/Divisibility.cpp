#include "Divisibility.h"

#include "Passes/Dialects.h"
#include "Support/Sources.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

/// Stands for "any", as of zero; small enough that products do not overflow.
constexpr uint64_t maxDivisor = 1 << 16;

static uint64_t ofConstant(int64_t value) {
  return llvm::MinAlign(value, maxDivisor);
}

static uint64_t ofProduct(uint64_t first, uint64_t second) {
  return std::min(first * second, maxDivisor);
}

static SmallVector<Value> getIntegerSources(Value value) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return {loop.getLowerBound(), loop.getStep()};
  return llvm::filter_to_vector(getDefiningOperands(value), [](Value operand) {
    return getElementTypeOrSelf(operand).isIntOrIndex();
  });
}

uint64_t Divisibility::of(Value value) {
  return lookUpOrCompute(known, value, getIntegerSources,
                         [&](Value source) { return compute(source); });
}

uint64_t Divisibility::compute(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return ofConstant(*constant);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::min(of(loop.getLowerBound()), of(loop.getStep()));
  Operation *op = value.getDefiningOp();
  if (!op)
    return 1;
  auto operand = [&](unsigned index) { return of(op->getOperand(index)); };
  return TypeSwitch<Operation *, uint64_t>(op)
      .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          [&](auto apply) {
            return ofMap(apply.getMap(), apply.getOperands());
          })
      .Case<arith::AddIOp, arith::SubIOp, arith::OrIOp, arith::XOrIOp,
            arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
            arith::RemSIOp, arith::RemUIOp>(
          [&](auto) { return std::min(operand(0), operand(1)); })
      .Case([&](arith::SelectOp) { return std::min(operand(1), operand(2)); })
      .Case([&](arith::AndIOp) { return std::max(operand(0), operand(1)); })
      .Case([&](arith::MulIOp) { return ofProduct(operand(0), operand(1)); })
      .Case([&](arith::ShLIOp shift) {
        uint64_t bits = getConstantIntValue(shift.getRhs()).value_or(0);
        return ofProduct(operand(0), uint64_t(1)
                                         << std::min<uint64_t>(bits, 16));
      })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
            arith::ExtUIOp, arith::TruncIOp>([&](auto) { return operand(0); })
      .Default([](Operation *) { return 1; });
}

uint64_t Divisibility::ofMap(AffineMap map, ValueRange operands) {
  uint64_t divisor = maxDivisor;
  for (AffineExpr expr : map.getResults())
    divisor = std::min(divisor, ofExpr(expr, map.getNumDims(), operands));
  return divisor;
}

uint64_t Divisibility::ofExpr(AffineExpr expr, unsigned dimCount,
                              ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return ofConstant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return of(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return of(operands[dimCount + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  uint64_t lhs = ofExpr(binary.getLHS(), dimCount, operands);
  uint64_t rhs = ofExpr(binary.getRHS(), dimCount, operands);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
  case AffineExprKind::Mod:
    return std::min(lhs, rhs);
  case AffineExprKind::Mul:
    return ofProduct(lhs, rhs);
  default: {
    // Exact if the divisor is a power of two that divides the dividend.
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    bool exact = divisor && divisor.getValue() == int64_t(rhs) && rhs <= lhs;
    return exact ? lhs / rhs : 1;
  }
  }
}
