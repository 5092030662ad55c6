// Where two results differ by more than rounding explains.

#ifndef CG_SYMPTOMS_RESULTS_MISMATCH_H
#define CG_SYMPTOMS_RESULTS_MISMATCH_H

#include "cg/Runtime/HostTensor.h"

namespace cg::symptoms {

/// A float may be off by `relative` of itself or of the tensor's typical
/// element, whichever is larger, and by `absolute` more.
struct Allowance {
  double relative = 0;
  double absolute = 0;
  /// If set, `relative` is of the element alone, as --rtol is.
  bool isPerElement = false;
  /// How many integers may differ, where floats decide them.
  int64_t flips = 0;
};

struct Mismatch {
  /// Such as `element [0, 3] is 2, not 1`.
  std::string first;
  /// Such as `8 of 64 elements differ: at the far edge of dimension 1, ...`.
  std::string extent;
};

/// Compares the elements that both know. The types have to be the same.
std::optional<Mismatch> compareWithin(const HostTensor &actual,
                                      const HostTensor &expected,
                                      const Allowance &allowance);

/// Whether two runs print the same, given that numbers are printed with six
/// digits, and that threads print in any order.
bool isPrintedAlike(llvm::StringRef actual, llvm::StringRef wanted,
                    double relative);

/// The root of the mean square of the finite elements that are known.
double getTypicalSize(const HostTensor &tensor);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_MISMATCH_H
