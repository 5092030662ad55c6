// Multiply-accumulate loop nests in native arithmetic. Results equal those of
// running the loops one op at a time: products and sums are each rounded.

#ifndef CG_INTERPRETER_OPS_CONTRACTION_H
#define CG_INTERPRETER_OPS_CONTRACTION_H

#include "ShadowProduct.h"

namespace cg::interp {

/// Whether `multiplyAccumulate` can accumulate in `type`.
bool isNativeAccumulator(mlir::Type type);

/// An array widened to the accumulator's type, and held as 32-bit words. The
/// floats of a shadow run are held as estimates instead.
class PackedArray {
public:
  static int64_t getBytesPerElement(const Machine &machine) {
    return sizeof(StoredTaint) +
           (machine.options.shadowing ? sizeof(Estimate) : sizeof(uint32_t));
  }

  PackedArray(Machine &machine, ScalarType type, bool isSigned, int64_t size);

  void append(llvm::ArrayRef<Slot> scalars);
  /// Gives the next elements back.
  void extract(llvm::MutableArrayRef<Slot> scalars);

  std::vector<uint32_t> words;
  std::vector<StoredTaint> taints;
  bool isTainted = false;
  std::optional<ShadowArithmetic> floats;
  std::vector<Estimate> estimates;
  /// Whether rounding could change any of its integers.
  bool isInDoubt = false;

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
