// The ranges of a kernel's integers, from upstream's rule for each op.

#ifndef CG_LIB_PASSES_VULKAN_INTEGERS_RANGES_H
#define CG_LIB_PASSES_VULKAN_INTEGERS_RANGES_H

#include "Passes/Dialects.h"

namespace cg {

/// Follows the ops once, in order. What leaves a region or goes round a loop
/// may have any value, but for the counter of an `scf.for`.
class Ranges {
public:
  void infer(mlir::Operation *op);
  mlir::ConstantIntRanges of(mlir::Value value) const;
  void set(mlir::Value value, const mlir::ConstantIntRanges &range) {
    ranges.insert_or_assign(value, range);
  }

  /// Whether `value` is its low 32 bits, extended by their sign or by zeros.
  bool fitsSigned(mlir::Value value) const;
  bool fitsUnsigned(mlir::Value value) const;

private:
  void inferCounter(mlir::scf::ForOp loop);
  void refineExtreme(mlir::arith::SelectOp select);

  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> ranges;
};

/// The range that `value` is declared with, if it is an argument of a kernel.
std::optional<mlir::ConstantIntRanges> getDeclaredRange(mlir::Value value);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_INTEGERS_RANGES_H
