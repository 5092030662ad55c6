// Multiply-accumulate loop nests of a shadow run, as batches of matrix
// products.

#ifndef CG_INTERPRETER_OPS_SHADOWPRODUCT_H
#define CG_INTERPRETER_OPS_SHADOWPRODUCT_H

#include "Interpreter/Numerics/ShadowArithmetic.h"

#include <array>

namespace cg::interp {

/// One loop over three dense arrays: two factors and the accumulator.
struct ContractionLoop {
  int64_t extent = 0;
  std::array<int64_t, 3> strides = {};
};

class ShadowProduct {
public:
  /// No loop may be empty.
  explicit ShadowProduct(llvm::ArrayRef<ContractionLoop> loops);

  /// Does `c += a * b` at each point of the loops, in the type of `sums`.
  void run(const ShadowArithmetic &sums, llvm::ArrayRef<Estimate> a,
           llvm::ArrayRef<Estimate> b, llvm::MutableArrayRef<Estimate> c) const;

  /// For each point of some loops, its place in the three arrays.
  using Offsets = std::vector<std::array<int64_t, 3>>;

private:
  Offsets batches = {{}}, rows = {{}}, columns = {{}}, terms = {{}};
  /// Whether the factors have changed places, to give the most columns.
  bool isSwapped = false;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_SHADOWPRODUCT_H
