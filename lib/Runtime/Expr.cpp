#include "cg/Runtime/Expr.h"

#include "Errors.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace llvm;

static constexpr StringLiteral exprNames[] = {
    "literal", "scalar", "dim",  "add",      "sub",     "mul",  "divs",
    "divu",    "rems",   "remu", "floordiv", "ceildiv", "min",  "max",
    "and",     "or",     "xor",  "shl",      "shrs",    "shru", "eq",
    "lts",     "ltu",    "sext", "select"};
static_assert(std::size(exprNames) == size_t(Expr::Kind::Select) + 1);

StringRef Expr::getName(Kind kind) { return exprNames[size_t(kind)]; }

std::optional<Expr::Kind> Expr::parseKind(StringRef name) {
  const auto *found = find(drop_begin(exprNames), name);
  if (found == std::end(exprNames))
    return std::nullopt;
  return Kind(found - exprNames);
}

unsigned Expr::getNumOperands(Kind kind) {
  return kind == Kind::Scalar ? 1 : kind == Kind::Select ? 3 : 2;
}

/// Returns nothing where the result is undefined.
static std::optional<int64_t> applyBinary(Expr::Kind kind, int64_t a,
                                          int64_t b) {
  using enum Expr::Kind;
  uint64_t ua = a, ub = b;
  bool dividesSigned = is_contained({DivS, RemS, FloorDiv, CeilDiv}, kind);
  if ((b == 0 && (dividesSigned || kind == DivU || kind == RemU)) ||
      (dividesSigned && a == INT64_MIN && b == -1))
    return std::nullopt;
  if ((is_contained({Shl, ShrS, ShrU}, kind) && ub > 63) ||
      (kind == SignExtend && ub > 64))
    return std::nullopt;
  switch (kind) {
  case Add:
    return ua + ub;
  case Sub:
    return ua - ub;
  case Mul:
    return ua * ub;
  case DivS:
    return a / b;
  case DivU:
    return ua / ub;
  case RemS:
    return a % b;
  case RemU:
    return ua % ub;
  case FloorDiv:
    return divideFloorSigned(a, b);
  case CeilDiv:
    return divideCeilSigned(a, b);
  case Min:
    return std::min(a, b);
  case Max:
    return std::max(a, b);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Shl:
    return ua << ub;
  case ShrS:
    return a >> b;
  case ShrU:
    return ua >> ub;
  case Equal:
    return a == b;
  case LessS:
    return a < b;
  case LessU:
    return ua < ub;
  case SignExtend:
    return SignExtend64(ua, ub);
  default:
    return std::nullopt;
  }
}

static std::optional<Expr> foldExpr(Expr::Kind kind, ArrayRef<Expr> operands) {
  using enum Expr::Kind;
  if (kind == Scalar || kind == Dim)
    return std::nullopt;
  std::optional<int64_t> a = operands[0].getLiteral();
  std::optional<int64_t> b = operands[1].getLiteral();
  if (kind == Select)
    return a ? std::optional(operands[*a ? 1 : 2]) : std::nullopt;
  if (a && b)
    return applyBinary(kind, *a, *b);
  if (kind == Mul && (a == 0 || b == 0))
    return 0;
  if ((kind == Add && a == 0) || (kind == Mul && a == 1))
    return operands[1];
  if ((kind == Add && b == 0) || (kind == Mul && b == 1) ||
      (kind == SignExtend && b == 64))
    return operands[0];
  return std::nullopt;
}

Expr Expr::get(Kind kind, ArrayRef<Expr> operands) {
  if (std::optional<Expr> folded = foldExpr(kind, operands))
    return *folded;
  Expr expr;
  expr.kind = kind;
  expr.operands = std::make_shared<std::vector<Expr>>(operands.vec());
  return expr;
}

std::optional<int64_t> Expr::getLiteral() const {
  return kind == Kind::Literal ? std::optional(literal) : std::nullopt;
}

ArrayRef<Expr> Expr::getOperands() const {
  return operands ? ArrayRef(*operands) : ArrayRef<Expr>();
}

Expected<int64_t> Expr::evaluate(Lookup lookup) const {
  if (kind == Kind::Literal)
    return literal;
  Expected<int64_t> a = (*operands)[0].evaluate(lookup);
  if (!a)
    return a;
  if (kind == Kind::Scalar)
    return lookup(*a, std::nullopt);
  if (kind == Kind::Select)
    return (*operands)[*a ? 1 : 2].evaluate(lookup);
  Expected<int64_t> b = (*operands)[1].evaluate(lookup);
  if (!b)
    return b;
  if (kind == Kind::Dim)
    return lookup(*a, *b);
  if (std::optional<int64_t> result = applyBinary(kind, *a, *b))
    return *result;
  return failWith("a size or offset depends on {0}({1}, {2}), which is "
                  "undefined",
                  getName(kind), *a, *b);
}
