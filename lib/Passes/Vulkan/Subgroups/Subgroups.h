// What the kernels of a module ask of a device's subgroups.

#ifndef CG_LIB_PASSES_VULKAN_SUBGROUPS_SUBGROUPS_H
#define CG_LIB_PASSES_VULKAN_SUBGROUPS_SUBGROUPS_H

#include "Dialect/Targets.h"
#include "Passes/Dialects.h"

namespace cg {

/// Kernels that have a notion of lanes need full subgroups, whose threads are
/// numbered in order.
struct SubgroupNeed {
  /// The threads along x must be a multiple of this for subgroups to be full.
  int64_t getGranule() const { return isExact ? size : largestSize; }

  /// No Vulkan device has larger subgroups.
  static constexpr int64_t largestSize = 128;

  int64_t size;
  /// Otherwise any larger size will do.
  bool isExact;
};

std::optional<SubgroupNeed> findSubgroupNeed(mlir::gpu::GPUModuleOp module,
                                             const Target &target);

/// The id along `dimension` of thread number `linear` in a workgroup of
/// `sizes`.
mlir::Value getThreadCoordinate(mlir::ImplicitLocOpBuilder &builder,
                                mlir::Value linear,
                                llvm::ArrayRef<int32_t> sizes,
                                mlir::gpu::Dimension dimension);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SUBGROUPS_SUBGROUPS_H
