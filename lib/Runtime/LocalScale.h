// How large the values of a tensor usually are, around each element.

#ifndef CG_LIB_RUNTIME_LOCALSCALE_H
#define CG_LIB_RUNTIME_LOCALSCALE_H

#include "cg/Runtime/HostTensor.h"

namespace cg {

/// Tells an element that is small by chance, as a sum that has cancelled, from
/// one that is small because its row or column is. Fill values such as masks
/// count for nothing.
class LocalScale {
public:
  explicit LocalScale(const HostTensor &tensor);

  /// 0 where nothing suggests that an element has cancelled.
  double at(int64_t position) const;

private:
  void fitAxis(int64_t extent, int64_t stride);
  void fitSegment(int64_t first, int64_t count, int64_t stride);
  bool hasLongLowTail() const;

  /// Both are logarithms to base 2. A magnitude that tells nothing is NaN.
  std::vector<float> magnitudes, scales;
};

} // namespace cg

#endif // CG_LIB_RUNTIME_LOCALSCALE_H
