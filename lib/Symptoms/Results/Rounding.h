// How far apart two right ways of computing a program may end up.

#ifndef CG_SYMPTOMS_RESULTS_ROUNDING_H
#define CG_SYMPTOMS_RESULTS_ROUNDING_H

#include "mlir/IR/Operation.h"

namespace cg::symptoms {

/// How many times the typical rounding error an element may be off.
constexpr double roundingMargin = 4;

struct Rounding {
  /// The typical size of the rounding errors, relative to the values: for each
  /// float type, its precision times the root of its longest sum.
  double relative = 0;
  /// The most terms in one sum or product of floats.
  double longestSum = 1;
  /// The fewest bits of precision in any float that is computed.
  unsigned precision = 64;
  /// Whether it has functions, such as `exp`, that a target may approximate.
  bool approximates = false;

  /// `longestExtent` stands for sizes and trip counts that are dynamic.
  static Rounding estimate(mlir::Operation *entry, int64_t longestExtent);
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_ROUNDING_H
