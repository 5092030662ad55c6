// A SPIR-V kernel on a Vulkan device.

#ifndef CG_LIB_RUNTIME_VULKAN_KERNEL_H
#define CG_LIB_RUNTIME_VULKAN_KERNEL_H

#include "Context.h"

namespace cg::vk {

struct Kernel {
  /// Has the driver compile the kernel, unless it has done so.
  llvm::Error createPipeline(Context &context);

  std::string name;
  const KernelImage *image = nullptr;
  SpirvKernel needs;
  Owned<VkDescriptorSetLayout> setLayout = {};
  Owned<VkPipelineLayout> layout = {};
  Owned<VkPipeline> pipeline = {};

private:
  llvm::Error createLayout(Context &context);
};

} // namespace cg::vk

#endif // CG_LIB_RUNTIME_VULKAN_KERNEL_H
