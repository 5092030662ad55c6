// A shadow run computes what a program means, free of its rounding. Each float
// is held as a `double`, conversions between float types are exact, and beside
// the value goes an estimate of one kind of error.

#ifndef CG_INTERPRETER_SHADOWING_H
#define CG_INTERPRETER_SHADOWING_H

#include <set>
#include <vector>

namespace cg::interp {

struct Shadowing {
  enum class Measure {
    /// The error of the coarsest rounding that matters to a value. A sum counts
    /// as one rounding of the sum of its terms' magnitudes, so its order has no
    /// effect.
    Precision,
    /// The likely error of a real run, to which each rounding adds.
    Rounding,
    /// How far the shadow itself is uncertain.
    Slack,
  };

  Measure measure = Measure::Precision;
  /// A comparison, or a step of a function such as `floor`, is in doubt if its
  /// operand is within this many times its error of going the other way.
  double tieMargin = 1;
  /// The least relative error of a function such as `exp`. Under `Slack`, 0
  /// makes them exact.
  double approximation = 0;
  /// The magnitudes of the constants that stand for unrounded ones.
  std::set<double> inexactConstants = {};
};

/// For each element, in row-major order. An integer's error is 0 unless
/// rounding could change it. That of a value which the program leaves open, or
/// which overflows its type, is infinite.
struct Shadows {
  std::vector<double> values, errors;

  void append(const Shadows &other) {
    values.insert(values.end(), other.values.begin(), other.values.end());
    errors.insert(errors.end(), other.errors.begin(), other.errors.end());
  }
};

} // namespace cg::interp

#endif // CG_INTERPRETER_SHADOWING_H
