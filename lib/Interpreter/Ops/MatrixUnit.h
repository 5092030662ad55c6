// What tensor cores and matrix cores have in common: `D = A * B + C` on
// matrices whose elements are spread over the lanes of a subgroup.

#ifndef CG_INTERPRETER_OPS_MATRIXUNIT_H
#define CG_INTERPRETER_OPS_MATRIXUNIT_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// Where one element of a matrix is held.
struct Holder {
  int64_t lane;
  /// Within the lane's fragment.
  int64_t element;
};

struct MatrixOperand {
  Reg fragment;
  ScalarType type;
  llvm::function_ref<Holder(int64_t block, int64_t row, int64_t column)> layout;
  bool isSigned = true;
  bool isNegated = false;
  /// Whether an f32 keeps only the 10 fraction bits of a tf32.
  bool isTf32 = false;
  /// Magnitudes below this count as zero.
  double flushedBelow = 0;
};

struct MatrixProduct {
  int64_t m, n, k;
  /// Independent products.
  int64_t blocks;
  int64_t subgroupSize;
  MatrixOperand a, b, c;
  /// Laid out like `c`.
  Reg result;
  /// For a warpgroup, `subgroupSize` counts all its lanes.
  Collective::Scope scope = Collective::Scope::FullSubgroup;
};

/// Emits `product`. Floats are summed in `double` and rounded once.
void emitMatrixProduct(Decoder &d, const MatrixProduct &product);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_MATRIXUNIT_H
