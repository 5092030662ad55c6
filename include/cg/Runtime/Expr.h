// Integer expressions over the arguments of an entry function.

#ifndef CG_RUNTIME_EXPR_H
#define CG_RUNTIME_EXPR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <vector>

namespace cg {

/// An immutable expression on 64-bit integers that wrap around.
class Expr {
public:
  enum class Kind : uint8_t {
    Literal,
    /// `(argument)`: the bits of a scalar, sign-extended.
    Scalar,
    /// `(argument, axis)`: an extent of a buffer.
    Dim,
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    RemS,
    RemU,
    FloorDiv,
    CeilDiv,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    Equal,
    LessS,
    LessU,
    /// `(value, width)`: the low `width` bits, sign-extended.
    SignExtend,
    /// `(condition, ifNotZero, ifZero)`.
    Select,
  };

  Expr(int64_t literal = 0) : literal(literal) {}
  /// Folds if the operands are literals.
  static Expr get(Kind kind, llvm::ArrayRef<Expr> operands);

  Kind getKind() const { return kind; }
  std::optional<int64_t> getLiteral() const;
  llvm::ArrayRef<Expr> getOperands() const;

  /// Gives the value of a `Scalar` (no axis) or of a `Dim`.
  using Lookup = llvm::function_ref<llvm::Expected<int64_t>(
      int64_t argument, std::optional<int64_t> axis)>;
  llvm::Expected<int64_t> evaluate(Lookup lookup) const;

  /// The spelling of a kind in a bundle, and its inverse.
  static llvm::StringRef getName(Kind kind);
  static std::optional<Kind> parseKind(llvm::StringRef name);
  static unsigned getNumOperands(Kind kind);

private:
  Kind kind = Kind::Literal;
  int64_t literal = 0;
  std::shared_ptr<const std::vector<Expr>> operands;
};

inline Expr operator+(const Expr &lhs, const Expr &rhs) {
  return Expr::get(Expr::Kind::Add, {lhs, rhs});
}
inline Expr operator-(const Expr &lhs, const Expr &rhs) {
  return Expr::get(Expr::Kind::Sub, {lhs, rhs});
}
inline Expr operator*(const Expr &lhs, const Expr &rhs) {
  return Expr::get(Expr::Kind::Mul, {lhs, rhs});
}

} // namespace cg

#endif // CG_RUNTIME_EXPR_H
