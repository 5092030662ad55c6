// Whether the data that a function was judged on could have shown a fault.

#ifndef CG_SYMPTOMS_RESULTS_COVERAGE_H
#define CG_SYMPTOMS_RESULTS_COVERAGE_H

#include "Executor.h"

namespace cg::symptoms {

class Coverage {
public:
  /// Unless `needsVariety`, an output may be constant: the user chose the data.
  Coverage(mlir::func::FuncOp function, size_t outputs, bool needsVariety);

  /// Whether most of each output of a shadow run is within its type's range.
  bool isTelling(const CallResult &truth) const;
  void add(const CallResult &truth);

  /// Such as `output 0 is NaN`, for one that has judged nothing; or empty.
  std::string findBlindOutput() const;

private:
  struct Output {
    /// Whether each element has been other than NaN, in runs of one size.
    std::vector<bool> wasNumber;
    std::optional<double> firstValue;
    bool mayBeConstant = false;
  };
  std::vector<Output> outputs;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_COVERAGE_H
