// Comparison of tensors.

#ifndef CG_RUNTIME_COMPARE_H
#define CG_RUNTIME_COMPARE_H

#include "cg/Runtime/HostTensor.h"

namespace cg {

/// A float passes if it equals the expected one, or that is finite and
/// `|actual - expected| <= atol + rtol * |expected| + ofScale * scale`. The
/// scale is the usual size of the expected values around that element, since a
/// sum that cancels keeps the error of its terms. Integers must be equal.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  /// Whether a NaN passes where one is expected.
  bool nanMatchesNan = true;
  double ofScale = 0;
  /// Whether floats, too, must have the same bits.
  bool isBitwise = false;

  /// The given bounds; for an absent one, a default that suits `type`. That of
  /// `atol` follows the scale, and is never larger for an `rtol` being given.
  static Tolerance get(ElementType type, std::optional<double> rtol,
                       std::optional<double> atol);

  /// The bounds of a `cg.check`, which without any asks for the same bits.
  static Tolerance forCheck(std::optional<double> rtol,
                            std::optional<double> atol) {
    return {.rtol = rtol.value_or(0),
            .atol = atol.value_or(0),
            .isBitwise = !rtol && !atol};
  }
};

/// Says how `actual` differs from `expected`, in a few lines, or returns
/// nothing if they match.
std::optional<std::string> findMismatch(const HostTensor &actual,
                                        const HostTensor &expected,
                                        const Tolerance &tolerance);

} // namespace cg

#endif // CG_RUNTIME_COMPARE_H
