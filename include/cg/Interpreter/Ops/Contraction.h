// Multiply-accumulate loop nests in native arithmetic. Results equal those of
// running the loops one op at a time: products and sums are each rounded.

#ifndef CG_INTERPRETER_OPS_CONTRACTION_H
#define CG_INTERPRETER_OPS_CONTRACTION_H

#include "cg/Interpreter/Scalar.h"

#include <array>

namespace cg::interp {

/// One loop over three dense arrays: two factors and the accumulator.
struct ContractionLoop {
  int64_t extent = 0;
  std::array<int64_t, 3> strides = {};
};

/// Whether `multiplyAccumulate` can accumulate in `type`.
bool isNativeAccumulator(mlir::Type type);

/// An array widened to the accumulator's type, and held as 32-bit words.
class PackedArray {
public:
  static constexpr int64_t bytesPerElement =
      sizeof(uint32_t) + sizeof(StoredTaint);

  PackedArray(ScalarType type, bool isSigned, int64_t size);

  void append(llvm::ArrayRef<Slot> scalars);
  /// Gives the next elements back.
  void extract(llvm::MutableArrayRef<Slot> scalars);

  std::vector<uint32_t> words;
  std::vector<StoredTaint> taints;
  bool isTainted = false;

private:
  ScalarType type;
  bool isSigned;
  size_t appended = 0;
  size_t extracted = 0;
};

/// Does `c += a * b` at each point of `loops`, none of which is empty.
void multiplyAccumulate(mlir::Type accumulator,
                        llvm::ArrayRef<ContractionLoop> loops,
                        const PackedArray &a, const PackedArray &b,
                        PackedArray &c);

/// The steps that `points` of such a nest cost.
inline int64_t getContractionSteps(int64_t points) { return points / 16; }

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_CONTRACTION_H
