// How the types of the spirv dialect lie in memory: at the offsets and strides
// that they state, and otherwise aligned to their size.

#ifndef CG_INTERPRETER_SPIRV_LAYOUT_H
#define CG_INTERPRETER_SPIRV_LAYOUT_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// A scalar, a vector, or a lane's share of a cooperative matrix.
struct SpirvLeaf {
  int64_t offset;
  ScalarType type;
  uint32_t count;
};

struct SpirvLayout {
  /// Nothing if memory cannot hold `type`.
  static std::optional<SpirvLayout> of(mlir::Type type, int64_t subgroupSize);
  /// As `of`, but emits the failure.
  static std::optional<SpirvLayout> require(Decoder &d, mlir::Type type);

  /// A runtime array counts as empty.
  int64_t bytes = 0;
  int64_t alignment = 1;
  /// The bits that its narrowest scalar takes.
  unsigned narrowest = 64;
  /// From one element to the next, or for a struct, where each member starts.
  int64_t stride = 0;
  llvm::SmallVector<int64_t> offsets = {};
};

/// In the order of their slots, for a `type` that has a layout.
llvm::SmallVector<SpirvLeaf> listLeaves(mlir::Type type, int64_t subgroupSize);

/// What the pointer of this type points at.
mlir::Type getPointee(mlir::Type pointer);

} // namespace cg::interp

#endif // CG_INTERPRETER_SPIRV_LAYOUT_H
