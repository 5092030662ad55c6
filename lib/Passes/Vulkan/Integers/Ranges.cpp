#include "Ranges.h"

using namespace mlir;
using namespace cg;

std::optional<ConstantIntRanges> cg::getDeclaredRange(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto kernel =
      argument && argument.getOwner()->isEntryBlock()
          ? dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp())
          : nullptr;
  if (!kernel || !value.getType().isIndex() ||
      argument.getArgNumber() >= kernel.getNumArguments())
    return std::nullopt;
  auto range = kernel.getArgAttrOfType<LLVM::ConstantRangeAttr>(
      argument.getArgNumber(), LLVM::LLVMDialect::getRangeAttrName());
  if (!range || range.getLower().getBitWidth() != 64 ||
      range.getLower().sge(range.getUpper()))
    return std::nullopt;
  return ConstantIntRanges::fromSigned(range.getLower(), range.getUpper() - 1);
}

ConstantIntRanges Ranges::of(Value value) const {
  if (auto found = ranges.find(value); found != ranges.end())
    return found->second;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return ConstantIntRanges::constant(constant);
  return getDeclaredRange(value).value_or(ConstantIntRanges::maxRange(
      ConstantIntRanges::getStorageBitwidth(value.getType())));
}

bool Ranges::fitsSigned(Value value) const {
  ConstantIntRanges range = of(value);
  return range.smin().isSignedIntN(32) && range.smax().isSignedIntN(32);
}

bool Ranges::fitsUnsigned(Value value) const {
  ConstantIntRanges range = of(value);
  return range.umax().isIntN(32) ||
         (range.smin().isNonNegative() && range.smax().isIntN(32));
}

void Ranges::inferCounter(scf::ForOp loop) {
  ConstantIntRanges first = of(loop.getLowerBound()),
                    end = of(loop.getUpperBound());
  if (!loop.getUnsignedCmp() && first.smin().slt(end.smax()))
    set(loop.getInductionVar(),
        ConstantIntRanges::fromSigned(first.smin(), end.smax() - 1));
}

/// Minima and maxima have been expanded to a comparison and a choice, of which
/// upstream knows only that it is one operand or the other.
void Ranges::refineExtreme(arith::SelectOp select) {
  using enum arith::CmpIPredicate;
  auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getLhs() != select.getTrueValue() ||
      test.getRhs() != select.getFalseValue() ||
      !llvm::is_contained({slt, sle, sgt, sge}, test.getPredicate()))
    return;
  auto pick = llvm::is_contained({slt, sle}, test.getPredicate())
                  ? llvm::APIntOps::smin
                  : llvm::APIntOps::smax;
  ConstantIntRanges a = of(test.getLhs()), b = of(test.getRhs());
  set(select, ConstantIntRanges::fromSigned(pick(a.smin(), b.smin()),
                                            pick(a.smax(), b.smax())));
}

void Ranges::infer(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return inferCounter(loop);
  auto rule = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!rule || !llvm::all_of(op->getOperandTypes(), isInteger) ||
      !llvm::all_of(op->getResultTypes(), isInteger))
    return;
  SmallVector<IntegerValueRange> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return IntegerValueRange(of(operand));
      });
  // Upstream gives up on a divisor that may be zero, which it never is.
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    if (ConstantIntRanges divisor = of(op->getOperand(1));
        divisor.smin().isZero() && divisor.smax().isStrictlyPositive())
      operands[1] =
          ConstantIntRanges::fromSigned(divisor.smin() + 1, divisor.smax());
  rule.inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &range) {
        if (!range.isUninitialized())
          set(result, range.getValue());
      });
  if (auto select = dyn_cast<arith::SelectOp>(op))
    refineExtreme(select);
}
