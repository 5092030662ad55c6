// `wgmma`, for the ops that stand for several of its instructions.

#ifndef CG_INTERPRETER_NVIDIA_WARPGROUPS_H
#define CG_INTERPRETER_NVIDIA_WARPGROUPS_H

#include "WarpMatrices.h"

namespace cg::interp {

constexpr int64_t warpgroupRows = 64;

/// How a matrix lies in shared memory. A *line* is a row of A or a column of B.
/// Eight lines of 16 bytes form a core matrix.
struct MatrixDescriptor {
  static MatrixDescriptor decode(uint64_t bits);
  uint64_t encode() const;

  /// A short address.
  uint64_t start;
  /// With a swizzle, these lead to the next span along the direction that is
  /// contiguous, and to the next eight across it. Without one, they lead to the
  /// next core matrix along k and across it.
  uint64_t leadingBytes, strideBytes;
  /// 16 for no swizzle.
  uint64_t swizzleBytes;
  /// See `swizzleAddress`.
  uint64_t firstLine = 0;
};

struct WarpgroupFactor {
  PtxType type;
  /// It has no slots if the threads hold the factor, in `fragment`.
  Reg descriptor;
  /// Whether the lines are contiguous, and not k.
  bool isTransposed = false;
  bool isNegated = false;
  /// How many lines of the described matrix come before the factor.
  int64_t skippedLines = 0;
  /// If it has a slot, the pointer that stands for the descriptor's start.
  Reg start = {};
  Reg fragment = {};
};

/// `result = a * b + sums`, of 64 rows.
struct WarpgroupProduct {
  int64_t n, k;
  WarpgroupFactor a, b;
  ScalarType sumType;
  Reg sums, result;
  /// If it has a slot and that is false, the sums count as zero.
  Reg addsSums = {};
  bool saturates = false;
  bool needsProxyFence = true;
};

void emitWarpgroupProduct(Decoder &d, const WarpgroupProduct &product);

/// The holder of a sum among the 128 threads.
Holder locateInWarpgroup(int64_t row, int64_t column, int64_t perRegister = 2);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_WARPGROUPS_H
