#include "Term.h"

#include "Dialect/FrozenCondition.h"

using namespace mlir;
using namespace cg;

Term Term::like(Operand operand) const {
  if (const auto *value = std::get_if<Value>(&operand.content))
    return {*builder, *value};
  const auto *integer = std::get_if<int64_t>(&operand.content);
  TypedAttr number;
  if (isFloat())
    number = builder->getFloatAttr(getType(),
                                   integer ? double(*integer)
                                           : std::get<double>(operand.content));
  else
    number = builder->getIntegerAttr(
        getType(),
        APInt(64, std::get<int64_t>(operand.content)).sextOrTrunc(getWidth()));
  return {*builder, arith::ConstantOp::create(*builder, number)};
}

Term Term::resize(int width, bool isSigned) const {
  return {*builder,
          convertScalarToDtype(*builder, builder->getLoc(), *this,
                               builder->getIntegerType(width), !isSigned)};
}

Term Term::operator-() const {
  return isFloat() ? apply<arith::NegFOp>() : like(0) - *this;
}

Term Term::operator+(Operand rhs) const {
  return isFloat() ? apply<arith::AddFOp>(rhs) : apply<arith::AddIOp>(rhs);
}

Term Term::operator-(Operand rhs) const {
  return isFloat() ? apply<arith::SubFOp>(rhs) : apply<arith::SubIOp>(rhs);
}

Term Term::operator*(Operand rhs) const {
  return isFloat() ? apply<arith::MulFOp>(rhs) : apply<arith::MulIOp>(rhs);
}

Term Term::operator/(Operand rhs) const { return apply<arith::DivFOp>(rhs); }
Term Term::operator~() const { return *this ^ -1; }
Term Term::operator&(Operand rhs) const { return apply<arith::AndIOp>(rhs); }
Term Term::operator|(Operand rhs) const { return apply<arith::OrIOp>(rhs); }
Term Term::operator^(Operand rhs) const { return apply<arith::XOrIOp>(rhs); }
Term Term::operator<<(Operand rhs) const { return apply<arith::ShLIOp>(rhs); }
Term Term::operator>>(Operand rhs) const { return apply<arith::ShRUIOp>(rhs); }

static Term compare(arith::CmpIPredicate predicate, Term lhs, Term rhs) {
  return lhs.like(
      arith::CmpIOp::create(lhs.getBuilder(), predicate, lhs, rhs).getResult());
}

static Term compare(arith::CmpFPredicate predicate, Term lhs, Term rhs) {
  return lhs.like(
      arith::CmpFOp::create(lhs.getBuilder(), predicate, lhs, rhs).getResult());
}

Term Term::operator<(Operand rhs) const {
  return isFloat() ? compare(arith::CmpFPredicate::OLT, *this, like(rhs))
                   : compare(arith::CmpIPredicate::slt, *this, like(rhs));
}

Term Term::equals(Operand rhs) const {
  return isFloat() ? compare(arith::CmpFPredicate::OEQ, *this, like(rhs))
                   : compare(arith::CmpIPredicate::eq, *this, like(rhs));
}

Term Term::isBelow(Operand rhs) const {
  return compare(arith::CmpIPredicate::ult, *this, like(rhs));
}

Term Term::unless(Value condition, Operand other) const {
  return like(condition).apply<arith::SelectOp>(like(other), *this);
}

Term Term::atMost(Operand bound) const {
  Term limit = like(bound);
  return limit.unless(*this < limit, *this);
}

Term Term::atLeast(Operand bound) const {
  Term limit = like(bound);
  return limit.unless(*this > limit, *this);
}

static Terms toTerms(ImplicitLocOpBuilder &builder, ValueRange values) {
  return llvm::map_to_vector<4>(
      values, [&](Value value) { return Term(builder, value); });
}

static SmallVector<Value> toValues(const Terms &terms) {
  return {terms.begin(), terms.end()};
}

// The loops and branches here stand for ops that may be given an undefined
// operand, such as the padding of a vector, so their conditions are frozen.

Terms cg::repeatWhile(const Terms &initial,
                      function_ref<Term(const Terms &)> goesOn,
                      function_ref<Terms(const Terms &)> step) {
  ImplicitLocOpBuilder &builder = initial.front().getBuilder();
  SmallVector<Value> values = toValues(initial);
  auto loop = scf::WhileOp::create(
      builder, TypeRange(ValueRange(values)), values,
      [&](OpBuilder &, Location, ValueRange carried) {
        scf::ConditionOp::create(builder, goesOn(toTerms(builder, carried)),
                                 carried);
      },
      [&](OpBuilder &, Location, ValueRange carried) {
        scf::YieldOp::create(builder,
                             toValues(step(toTerms(builder, carried))));
      });
  loop->setAttr(frozenConditionAttrName, builder.getUnitAttr());
  return toTerms(builder, loop.getResults());
}

Terms cg::branch(Term condition, function_ref<Terms()> taken,
                 function_ref<Terms()> otherwise) {
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  auto yield = [&](function_ref<Terms()> compute) {
    return [&builder, compute](OpBuilder &, Location) {
      scf::YieldOp::create(builder, toValues(compute()));
    };
  };
  auto choice =
      scf::IfOp::create(builder, condition, yield(taken), yield(otherwise));
  choice->setAttr(frozenConditionAttrName, builder.getUnitAttr());
  return toTerms(builder, choice.getResults());
}

void cg::expandOp(Operation *op, function_ref<Terms(const Terms &)> expand) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Terms results = expand(toTerms(builder, op->getOperands()));
  if (results.empty())
    return;
  op->replaceAllUsesWith(toValues(results));
  op->erase();
}
