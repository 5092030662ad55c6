// The tensor maps that the host makes for the copy engine, as CUDA's
// `cuTensorMapEncodeTiled` defines them.

#ifndef CG_INTERPRETER_NVIDIA_TENSORMAPS_H
#define CG_INTERPRETER_NVIDIA_TENSORMAPS_H

#include "Interpreter/Core/Thread.h"

namespace cg::interp {

/// What the 128 bytes of a map hold here. Dimensions count from the innermost.
struct TiledMap {
  static constexpr size_t maxRank = 5;

  uint64_t signature;
  uint64_t address;
  /// The strides are in bytes.
  std::array<int64_t, maxRank> sizes, strides;
  /// How many elements a copy takes along a dimension, and how far apart.
  std::array<uint16_t, maxRank> box;
  std::array<uint8_t, maxRank> steps;
  uint8_t rank, elementBytes, swizzleBytes;
  bool fillsWithNan, needsAcquire;
};

struct TensorMapOptions {
  /// As in `TiledMap`, but from the outermost dimension. No steps are all 1.
  llvm::ArrayRef<int64_t> box, steps = {};
  /// As CUDA numbers them: 0 for none, then spans of 32, 64 and 128 bytes.
  uint64_t swizzle = 0;
  bool fillsWithNan = false;
  /// Whether an earlier map may have had its address, so that a kernel has to
  /// acquire it with a fence.
  bool needsAcquire = false;
};

/// Sets `map` to a new buffer that holds the map of `tensor`.
bool createTensorMap(Thread &t, const View &tensor,
                     const TensorMapOptions &options, View &map);
bool readTensorMap(Thread &t, const Slot &pointer, TiledMap &map);

/// `mgpuTensorMapEncodeTiledMemref`, on its operands and then its result.
bool callEncodeTensorMap(Thread &t, llvm::MutableArrayRef<Slot> slots);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_TENSORMAPS_H
