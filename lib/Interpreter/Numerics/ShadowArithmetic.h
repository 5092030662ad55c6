// The float arithmetic of a shadow run. Errors are taken to be independent, so
// their squares add; worst cases would swamp a network of a few layers.

#ifndef CG_INTERPRETER_NUMERICS_SHADOWARITHMETIC_H
#define CG_INTERPRETER_NUMERICS_SHADOWARITHMETIC_H

#include "Interpreter/Core/Machine.h"

#include <cmath>

namespace cg::interp {

/// A float of a shadow run.
struct Estimate {
  static Estimate exactly(double value) { return {value, 0, std::abs(value)}; }
  Estimate operator-() const { return {-value, variance, magnitude}; }

  double value = 0;
  /// The square of its error.
  double variance = 0;
  /// For a sum, the sum of its terms' magnitudes; otherwise its own.
  double magnitude = 0;
};

/// How closely a compiler has to follow a function.
enum class FunctionKind {
  /// Exact, but with steps, as `floor` is.
  Step,
  /// Correctly rounded.
  Rounded,
  /// Good to some units in the last place of its result and of its operands.
  Approximate,
  /// Likewise, but a result below 1 need be no better than one of 1.
  Bounded,
};

class ShadowArithmetic {
public:
  /// On floats of `type`, under the fast-math flags of `op` if it has any.
  ShadowArithmetic(Machine &machine, ScalarType type,
                   mlir::Operation *op = nullptr);

  Estimate read(const Slot &slot) const {
    if (slot.tag == format->tag)
      return {slot.value, slot.variance,
              std::max<double>(slot.magnitude, std::abs(slot.value))};
    return slot.tag ? readBits(slot)
                    : Estimate::exactly(type.toDouble(slot.bits));
  }
  Slot write(Estimate x, Taint taint = 0) const {
    return {type.fromDouble(x.value),
            taint,
            format->tag,
            static_cast<float>(std::min(x.magnitude, 1e38)),
            x.value,
            x.variance};
  }

  Estimate add(Estimate a, Estimate b) const;
  Estimate multiply(Estimate a, Estimate b) const;
  Estimate divide(Estimate a, Estimate b) const;
  Estimate takeExtreme(Estimate a, Estimate b, bool wantsGreater,
                       bool keepsNan) const;
  /// `compute` takes as many numbers as there are `operands`.
  Estimate apply(FunctionKind kind, llvm::ArrayRef<Estimate> operands,
                 llvm::function_ref<double(const double *)> compute) const;
  /// `x` is of another float type.
  Estimate convert(Estimate x) const;
  Estimate convert(const Slot &integer, ScalarType from, bool isSigned) const;
  /// `total` has the unrounded sums over a start and `terms` products.
  Estimate finishProducts(Estimate total, int64_t terms) const;

  /// Values that only the rounding of `double` sets apart are equal.
  std::partial_ordering compare(Estimate a, Estimate b, bool &isInDoubt) const;
  /// `chosen`, where rounding could as well have chosen `other`.
  Estimate doubt(Estimate chosen, Estimate other) const;

  const ScalarType type;

private:
  Estimate readBits(const Slot &slot) const;
  Estimate round(Estimate x) const;
  Estimate passSpecial(double value, Estimate a, Estimate b) const;
  double getJumpError(double jump) const;

  Machine &machine;
  const Shadowing &rules;
  const FloatFormat *format;
  /// Of one op: its relative and its absolute error, and where it overflows.
  double unit, tiny, largest;
  bool assumesNoNan = false, assumesNoInfinity = false, ignoresZeroSign = false;
  bool mayRoundToWhole = false;
};

/// The slot of a constant of `type`, with a shadow if the constant is inexact.
Slot makeConstant(const Machine &machine, ScalarType type, uint64_t bits);

/// Gives the result of an integer op what the shadow of `operand` says of it.
/// `keepsErrors` says that the op does not magnify an error in the operand.
void inheritShadow(Slot &result, const Slot &operand, bool keepsErrors = false);

/// Marks an integer that rounding could change, by about `error`.
inline void markDoubtful(Slot &integer, double error = INFINITY) {
  integer.tag = doubtfulTag;
  integer.variance = error * error;
}

/// Adds a scalar that leaves the program to `shadows`.
void appendShadow(Machine &machine, ScalarType type, const Slot &scalar,
                  Shadows &shadows);

/// Move the shadows of scalars whose bits are being loaded or stored.
void loadShadows(const View &view, int64_t position,
                 llvm::MutableArrayRef<Slot> scalars);
void storeShadows(const View &view, int64_t position,
                  llvm::ArrayRef<Slot> scalars);

} // namespace cg::interp

#endif // CG_INTERPRETER_NUMERICS_SHADOWARITHMETIC_H
