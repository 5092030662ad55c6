// What the constants of a program say of its data and of its rounding.

#ifndef CG_SYMPTOMS_RESULTS_CONSTANTS_H
#define CG_SYMPTOMS_RESULTS_CONSTANTS_H

#include "cg/Interpreter/Shadowing.h"
#include "mlir/IR/Operation.h"

namespace cg::symptoms {

/// The scalar and splat constants of `root`, at which its behaviour may change.
/// Those that an op compares with come several times. A `long double` holds any
/// integer.
std::vector<long double> listThresholds(mlir::Operation *root);

/// Whether `root` multiplies up floats. Which partial products overflow depends
/// on their order, which a step may choose.
bool hasRunningProduct(mlir::Operation *root);

/// Whether `root` rounds to a float of under 16 bits, and computes in none.
/// Such a rounding is a part of the function, and no matter of precision.
bool hasQuantization(mlir::Operation *root);

/// A step may fold constants in their own type, or put a polynomial in the
/// place of a function. Either changes what a shadow run gives, by about one
/// rounding, and either leaves its marks among the constants or conversions,
/// and among the ops on floats.
struct Approximation {
  static Approximation find(mlir::Operation *before, mlir::Operation *after);

  /// The rules that measure its effect on the two programs. Their
  /// `approximation` is 0 if the step has left no such mark.
  interp::Shadowing before, after;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_CONSTANTS_H
