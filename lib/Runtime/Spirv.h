// What a SPIR-V kernel needs of a device, read from its words.

#ifndef CG_RUNTIME_SPIRV_H
#define CG_RUNTIME_SPIRV_H

#include "llvm/Support/Error.h"

#include <array>
#include <set>

namespace cg {

/// SPIR-V reads an index into an array as signed, and ours have 32 bits.
constexpr int64_t maxSpirvBufferElements = int64_t{1} << 31;

/// A cooperative `m x k` times `k x n` multiplication.
struct MatrixMultiply {
  int64_t m = 0, n = 0, k = 0;
  /// The elements of the two factors, the addend and the result: `f16`, `si8`.
  std::array<std::string, 4> elements;

  /// `16x8x16 (f16 x f16 + f32 -> f32)`.
  std::string str() const;
  auto operator<=>(const MatrixMultiply &) const = default;
};

struct SpirvKernel {
  struct PushConstant {
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  /// The module is SPIR-V 1.`minorVersion`.
  unsigned minorVersion = 0;
  /// By their numbers in the specification.
  std::vector<uint32_t> capabilities;
  /// Each a mode such as `DenormPreserve`, and the width of its floats.
  std::vector<std::pair<llvm::StringRef, uint32_t>> floatControls;
  std::array<int64_t, 3> localSize = {};
  int64_t sharedBytes = 0;
  /// For each binding of set 0 up to the last, whether it may be written.
  std::vector<bool> isWritable;
  std::vector<PushConstant> pushConstants;
  std::set<MatrixMultiply> matrixMultiplies;

  int64_t getPushConstantBytes() const;
};

/// Whether `bytes` start as a SPIR-V module does.
bool isSpirv(llvm::StringRef bytes);

/// Describes the compute entry point `name`. Fails if the words are malformed,
/// or the kernel takes anything but storage buffers and scalar push constants.
/// It does not validate the module.
llvm::Expected<SpirvKernel> reflectSpirv(llvm::StringRef bytes,
                                         llvm::StringRef name);

} // namespace cg

#endif // CG_RUNTIME_SPIRV_H
