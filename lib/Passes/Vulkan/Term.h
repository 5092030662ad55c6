// Scalar arithmetic, written as C++ expressions.

#ifndef CG_LIB_PASSES_VULKAN_TERM_H
#define CG_LIB_PASSES_VULKAN_TERM_H

#include "Passes/Dialects.h"

#include <variant>

namespace cg {

/// An integer or a float whose operators create ops of arith. Integers compare
/// as signed and shift as unsigned. Comparisons of floats are false for a NaN.
class Term : public mlir::Value {
public:
  /// A value, or a number that takes the type of the term that it meets.
  struct Operand {
    Operand(mlir::Value value) : content(value) {}
    Operand(std::integral auto number) : content(int64_t(number)) {}
    Operand(double number) : content(number) {}

    std::variant<mlir::Value, int64_t, double> content;
  };

  Term(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : Value(value), builder(&builder) {}

  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  int getWidth() const { return int(getType().getIntOrFloatBitWidth()); }

  /// `operand` as a term of this type.
  Term like(Operand operand) const;

  template <typename OpT, typename... Operands>
  Term apply(Operands... others) const {
    return {*builder, OpT::create(*builder, mlir::Value(*this),
                                  mlir::Value(like(others))...)};
  }
  template <typename OpT>
  Term convert(mlir::Type type) const {
    return {*builder, OpT::create(*builder, type, mlir::Value(*this))};
  }
  /// Truncates an integer, or extends it by zeros or by its sign.
  Term resize(int width, bool isSigned = false) const;

  Term operator-() const;
  Term operator+(Operand rhs) const;
  Term operator-(Operand rhs) const;
  Term operator*(Operand rhs) const;
  /// Of floats, and only as precise as the device makes it.
  Term operator/(Operand rhs) const;
  Term operator~() const;
  Term operator&(Operand rhs) const;
  Term operator|(Operand rhs) const;
  Term operator^(Operand rhs) const;
  Term operator<<(Operand rhs) const;
  Term operator>>(Operand rhs) const;

  Term operator<(Operand rhs) const;
  Term operator>(Operand rhs) const { return like(rhs) < *this; }
  Term equals(Operand rhs) const;
  /// Compares integers as unsigned.
  Term isBelow(Operand rhs) const;

  /// This term, but `other` where `condition` holds.
  Term unless(mlir::Value condition, Operand other) const;
  /// A NaN becomes `bound` too.
  Term atMost(Operand bound) const;
  Term atLeast(Operand bound) const;

private:
  bool isFloat() const { return llvm::isa<mlir::FloatType>(getType()); }

  mlir::ImplicitLocOpBuilder *builder;
};

using Terms = llvm::SmallVector<Term, 4>;

/// Runs `step` on the terms that it last gave, starting from `initial`, for as
/// long as `goesOn` holds of them.
Terms repeatWhile(const Terms &initial,
                  llvm::function_ref<Term(const Terms &)> goesOn,
                  llvm::function_ref<Terms(const Terms &)> step);

/// Computes `taken` where `condition` holds, and `otherwise` elsewhere.
Terms branch(Term condition, llvm::function_ref<Terms()> taken,
             llvm::function_ref<Terms()> otherwise);

/// Replaces `op` by what `expand` makes of its operands, unless that is empty.
void expandOp(mlir::Operation *op,
              llvm::function_ref<Terms(const Terms &)> expand);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_TERM_H
