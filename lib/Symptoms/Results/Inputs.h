// The calls on which one function is judged.

#ifndef CG_SYMPTOMS_RESULTS_INPUTS_H
#define CG_SYMPTOMS_RESULTS_INPUTS_H

#include "DataSets.h"
#include "Executor.h"
#include "Extents.h"

namespace cg::symptoms {

/// Names one call. Equal recipes give equal data.
struct Recipe {
  const DataSet *set;
  /// Small inputs are drawn several times.
  unsigned draw = 0;
  /// Which of the sizes for dynamic extents.
  unsigned sizes = 0;
};

class Inputs {
public:
  /// Runs the input program on a call, and says whether it is defined there.
  using Probe = llvm::function_ref<bool(const Call &)>;

  /// Fails if the data flags do not suit the function.
  static llvm::Expected<Inputs> create(mlir::func::FuncOp function,
                                       const Signature &signature,
                                       const Conditions &conditions);

  /// Whether any input is ours to choose.
  bool areDrawn() const { return !drawn.empty(); }
  bool haveChosenSizes() const { return !sizes.front().empty(); }
  /// Finds sizes for dynamic extents, and ranges for integers, on which the
  /// program is defined.
  void fit(Probe isDefined);
  std::vector<Recipe> listRecipes() const;
  /// The call, with integers as the set has them as far as the program allows.
  /// None if it is undefined on this data. The last probe was of that call.
  std::optional<Call> make(const Recipe &recipe, Probe isDefined) const;

  /// The `--input` values that give `call`; none if they are too long.
  std::vector<std::string> spell(const Call &call) const;
  /// Says which integers had to be narrowed; empty if none.
  std::string describeRanges() const;

private:
  /// For each drawn input; none leaves it as its set has it.
  using Ranges = std::vector<std::optional<IntegerRange>>;

  Inputs(const Signature &signature, const Conditions &conditions)
      : signature(signature), conditions(&conditions) {}

  llvm::Expected<Call> prepare(const Sizes &extents, unsigned draw) const;
  std::optional<Call> build(const Recipe &recipe, const Sizes &extents,
                            const Ranges &narrowed) const;
  bool fitRanges(const Sizes &extents, Probe isDefined);

  Signature signature;
  const Conditions *conditions;
  std::vector<long double> thresholds;
  /// The arguments whose data we choose, and those of them that are integers.
  std::vector<size_t> drawn, integers;
  std::vector<Sizes> sizes;
  Ranges ranges;
  unsigned draws = 1;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_INPUTS_H
