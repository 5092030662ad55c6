// Inputs that can show a fault.

#ifndef CG_SYMPTOMS_RESULTS_DATASETS_H
#define CG_SYMPTOMS_RESULTS_DATASETS_H

#include "cg/Runtime/Call.h"

#include <random>

namespace cg::symptoms {

/// What the elements of one input are drawn from.
struct Source {
  /// In [0, 1).
  double uniform() { return (random() >> 11) * 0x1p-53; }
  template <typename T>
  T pick(llvm::ArrayRef<T> choices) {
    return choices[random() % choices.size()];
  }

  const HostType &type;
  /// As `listThresholds` gives them.
  llvm::ArrayRef<long double> thresholds;
  std::mt19937_64 random;
  /// That of the element which is being drawn.
  int64_t position = 0;
  int64_t longestExtent = 1;
  /// How many terms a contraction of it is likely to have.
  double fanIn = 1;
};

struct DataSet {
  llvm::StringLiteral name;
  /// These get an element of ordinary data, and give one of this set.
  double (*makeFloat)(Source &, double ordinary);
  int64_t (*makeInteger)(Source &, int64_t ordinary);
  /// Whether its finite floats may be greater than 1.
  bool isLarge = false;
  /// Whether it is only for outputs that the other sets leave NaN or constant.
  bool isLastResort = false;
  /// If so, it judges only the function, in the interpreter. Some GPUs flush
  /// subnormals, and that is no fault of a pass.
  bool hasSubnormals = false;
};

/// The first is `ordinary`.
llvm::ArrayRef<DataSet> getDataSets();

/// Narrows an integer input, so that the program is defined on it.
struct IntegerRange {
  std::string describe() const;

  int64_t begin = 0, end = 0;
  /// Counts up, where duplicates would make threads collide.
  bool isCounting = false;
  /// Keeps the values of the set, but for those that no division takes.
  bool isDivisor = false;
};

/// The ranges to try, from the widest; those of indices into `inputs` too.
std::vector<IntegerRange> listIntegerRanges(llvm::ArrayRef<HostType> inputs);

/// Turns `ordinary`, which `fillRandom` has filled, into data of `set`.
void drawData(HostTensor &ordinary, const DataSet &set,
              llvm::ArrayRef<long double> thresholds,
              const std::optional<IntegerRange> &range, uint64_t seed);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_DATASETS_H
