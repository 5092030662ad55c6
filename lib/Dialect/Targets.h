// The table of facts about each GPU that we compile for.

#ifndef CG_DIALECT_TARGETS_H
#define CG_DIALECT_TARGETS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace mlir {
class Operation;
} // namespace mlir

namespace cg {

/// The extents of one matrix instruction: `m x k` times `k x n`.
struct MatrixShape {
  int64_t m, n, k;
};

/// A target's matrix instruction for f16.
struct MatrixUnit {
  MatrixShape shape;
  /// Whether there is one of the same shape for bf16.
  bool takesBf16 = true;
  /// Whether sums that the program keeps in f16 stay so, or become f32.
  bool keepsHalfSums = false;
  /// The `k` of the instructions for i8 into i32, and for f32; 0 for none.
  int64_t depthOfI8 = 0, depthOfF32 = 0;
};

enum class Api : uint8_t { Cuda, Rocm, Vulkan };

struct Target {
  llvm::StringLiteral arch;
  Api api;
  /// 0 if kernels must be right at any size.
  int64_t subgroupSize;
  int64_t maxThreads;
  std::array<int64_t, 3> maxWorkgroupSize;
  std::array<int64_t, 3> maxWorkgroupCount;
  /// The most that one workgroup can ask for.
  int64_t maxSharedBytes;
  /// The most that one thread can hold outside its registers.
  int64_t maxPrivateBytes;
  /// Compute units of a typical card; strategies aim to give each one work.
  int64_t computeUnits;
  std::optional<MatrixUnit> matrixUnit = std::nullopt;
  /// Whether copies to shared memory can run ahead of the threads.
  bool hasAsyncCopies = false;
  /// Whether it computes in f16, i8 and i16, and addresses single bytes.
  bool hasNarrowTypes = true;
  /// Whether it has wgmma and a copy engine.
  bool hasWarpgroups = false;
  /// Whether it computes in i64 and f64.
  bool hasWideTypes = true;
  /// Whether its integer arithmetic on i64 is done on pairs of i32.
  bool emulatesI64 = false;
  /// The sum of the widths of the floats that have Vulkan's `DenormPreserve`.
  int denormPreserveWidths = 0;

  /// Our workgroups are multiples of this.
  int64_t getThreadGranule() const { return subgroupSize ? subgroupSize : 32; }
};

/// The widest access of one thread to memory, on every target.
constexpr int64_t maxAccessBytes = 16;

/// Whether threads can share out a vector with a dimension of `size`. Only the
/// `tensor_core` strategy has sizes that are no powers of two.
constexpr bool isVectorTileSize(int64_t size) {
  return size > 0 && ((size & (size - 1)) == 0 || size % 64 == 0);
}

/// Returns null for an unknown `arch`.
const Target *findTarget(llvm::StringRef arch);

/// The message for an `arch` that `findTarget` does not know, or that is not
/// one of `api`.
std::string describeUnknownArch(llvm::StringRef arch,
                                std::optional<Api> api = std::nullopt);

/// The target that `op` or a module around it names; null if none does.
const Target *findTargetOf(mlir::Operation *op);

/// The same, but reports an error at `op` if there is none.
const Target *getTarget(mlir::Operation *op);

} // namespace cg

#endif // CG_DIALECT_TARGETS_H
