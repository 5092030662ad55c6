// What a physical device offers, and whether that is enough for a kernel.

#ifndef CG_LIB_RUNTIME_VULKAN_ADAPTER_H
#define CG_LIB_RUNTIME_VULKAN_ADAPTER_H

#include "Instance.h"
#include "Runtime/Device.h"
#include "Runtime/Spirv.h"
#include "llvm/ADT/StringSet.h"

namespace cg::vk {

struct Adapter {
  Adapter(const Instance &instance, VkPhysicalDevice handle);

  /// The size of the full subgroups that `image` runs in; none if it has no
  /// notion of them.
  std::optional<int64_t> chooseSubgroupSize(const KernelImage &image) const;

  /// Fails, with both sides, if the device lacks something that `kernel` needs.
  /// What depends on the launch is for `checkLimits`.
  llvm::Error checkKernel(llvm::StringRef name, const SpirvKernel &kernel,
                          std::optional<int64_t> subgroupSize) const;

  VkPhysicalDevice handle;
  DeviceInfo info;
  VkPhysicalDeviceLimits limits = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  uint64_t maxAllocationBytes = 0;
  unsigned maxSpirvMinorVersion = 0;
  llvm::StringSet<> extensions;
  /// By the names that `Capability::requirement` uses.
  llvm::StringSet<> features;
  std::set<MatrixMultiply> matrixMultiplies;

  /// The subgroup sizes that a pipeline can count on.
  int64_t minSubgroupSize = 0, usualSubgroupSize = 0, maxSubgroupSize = 0;
  /// Whether a pipeline can, and so has to, ask for its size.
  bool choosesSubgroupSize = false;
  int64_t maxSubgroups = INT32_MAX;

private:
  void readProperties(const Instance &instance);
  void readMatrixMultiplies(const Instance &instance);
  llvm::Error checkFeatures(llvm::StringRef name,
                            const SpirvKernel &kernel) const;
  llvm::Error checkSubgroups(llvm::StringRef name, const SpirvKernel &kernel,
                             int64_t size) const;
};

} // namespace cg::vk

#endif // CG_LIB_RUNTIME_VULKAN_ADAPTER_H
