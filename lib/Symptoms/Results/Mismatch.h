// Where two results differ.

#ifndef CG_SYMPTOMS_RESULTS_MISMATCH_H
#define CG_SYMPTOMS_RESULTS_MISMATCH_H

#include "cg/Runtime/HostTensor.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace cg::symptoms {

struct Mismatch {
  /// Such as `element [0, 3] is 2, not 1`.
  std::string describe(llvm::StringRef actual, llvm::StringRef expected) const;

  /// The position of the first wrong element, and as what it is spoken of.
  int64_t first = 0;
  std::string element;
  /// Such as `8 of 64 elements differ, at the far edge of dimension 1, ...`.
  std::string extent;
};

/// Asks `isWrong` of each position that both tensors know. They have one type.
std::optional<Mismatch>
findWrongElements(const HostTensor &actual, const HostTensor &expected,
                  llvm::function_ref<bool(int64_t)> isWrong);

/// How far apart two floats are. NaN is at no distance from NaN, and at an
/// infinite one from all else. The two zeros are at the least error that a
/// shadow can have.
double getDistance(double a, double b);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_MISMATCH_H
