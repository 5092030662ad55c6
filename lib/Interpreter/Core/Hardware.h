// What a program's IR says of the GPU that it is to run on.

#ifndef CG_INTERPRETER_CORE_HARDWARE_H
#define CG_INTERPRETER_CORE_HARDWARE_H

#include "mlir/IR/Operation.h"

namespace cg::interp {

struct Hardware {
  /// From the attributes and ops of `function`, of all that it calls or
  /// launches, and of the ops around those.
  static Hardware find(mlir::Operation *function);

  int64_t subgroupSize = 32;
  /// If not, that is a guess.
  bool isSubgroupSizeKnown = false;
  /// Set if another of its kernels states this size instead.
  std::optional<int64_t> otherSubgroupSize;
  /// Whether `amdgpu.mfma` on f16 or bf16 takes subnormals for zero, in its
  /// operands and its result. An MI200's does.
  bool flushesMatrixSubnormals = false;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_HARDWARE_H
