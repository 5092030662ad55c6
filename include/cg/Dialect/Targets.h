// The table of facts about each GPU that we compile for.

#ifndef CG_DIALECT_TARGETS_H
#define CG_DIALECT_TARGETS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>
#include <string>

namespace mlir {
class Operation;
} // namespace mlir

namespace cg {

/// The extents of one matrix instruction: `m x k` times `k x n`.
struct MatrixShape {
  int64_t m, n, k;
};

struct Target {
  llvm::StringLiteral arch;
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
  /// The instruction for 16-bit floats.
  MatrixShape matrixShape;
};

/// The widest access of one thread to memory, on every target.
constexpr int64_t maxAccessBytes = 16;

/// Returns null for an unknown `arch`.
const Target *findTarget(llvm::StringRef arch);

/// The message for an `arch` that `findTarget` does not know.
std::string describeUnknownArch(llvm::StringRef arch);

/// The target that a module around `op` names. Reports an error at `op` and
/// returns null if none does.
const Target *getTarget(mlir::Operation *op);

} // namespace cg

#endif // CG_DIALECT_TARGETS_H
