// Additions and multiplications on a device that may flush subnormals.

#ifndef CG_LIB_PASSES_VULKAN_MATH_GUARDEDRUN_H
#define CG_LIB_PASSES_VULKAN_MATH_GUARDEDRUN_H

#include "Passes/Dialects.h"

namespace cg {

/// The most ops of one run. It bounds the private memory of a thread.
constexpr size_t maxRunLength = 256;

/// The private arrays of a function, which its runs use in turn.
class RunScratch {
public:
  /// An array of at least `count` elements, in the function of `user`.
  mlir::Value get(mlir::Operation *user, mlir::Type element, int64_t count);

private:
  llvm::DenseMap<std::pair<mlir::Operation *, mlir::Type>, mlir::Value> arrays;
};

/// `run` is `addf`, `subf`, `mulf` and `fma` ops of one type and one block,
/// whose results nothing else uses before the last. They stay as they are, and
/// are followed by a test of their operands. Where one is small enough for a
/// subnormal to arise, a branch computes all results again, exactly.
void guardRun(llvm::ArrayRef<mlir::Operation *> run, RunScratch &scratch);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_MATH_GUARDEDRUN_H
