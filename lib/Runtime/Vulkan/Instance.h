// The Vulkan loader, opened at run time, and an instance of it.

#ifndef CG_LIB_RUNTIME_VULKAN_INSTANCE_H
#define CG_LIB_RUNTIME_VULKAN_INSTANCE_H

#include "llvm/Support/Error.h"

#include <memory>
#include <vector>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/// The functions that the launcher calls on an instance or its devices.
#define CG_VULKAN_FUNCTIONS(X)                                                 \
  X(vkAllocateCommandBuffers)                                                  \
  X(vkAllocateDescriptorSets)                                                  \
  X(vkAllocateMemory)                                                          \
  X(vkBeginCommandBuffer)                                                      \
  X(vkBindBufferMemory)                                                        \
  X(vkCmdBindDescriptorSets)                                                   \
  X(vkCmdBindPipeline)                                                         \
  X(vkCmdCopyBuffer)                                                           \
  X(vkCmdDispatch)                                                             \
  X(vkCmdPipelineBarrier)                                                      \
  X(vkCmdPushConstants)                                                        \
  X(vkCmdResetQueryPool)                                                       \
  X(vkCmdWriteTimestamp)                                                       \
  X(vkCreateBuffer)                                                            \
  X(vkCreateCommandPool)                                                       \
  X(vkCreateComputePipelines)                                                  \
  X(vkCreateDescriptorPool)                                                    \
  X(vkCreateDescriptorSetLayout)                                               \
  X(vkCreateDevice)                                                            \
  X(vkCreatePipelineLayout)                                                    \
  X(vkCreateQueryPool)                                                         \
  X(vkCreateShaderModule)                                                      \
  X(vkDestroyBuffer)                                                           \
  X(vkDestroyCommandPool)                                                      \
  X(vkDestroyDescriptorPool)                                                   \
  X(vkDestroyDescriptorSetLayout)                                              \
  X(vkDestroyDevice)                                                           \
  X(vkDestroyInstance)                                                         \
  X(vkDestroyPipeline)                                                         \
  X(vkDestroyPipelineLayout)                                                   \
  X(vkDestroyQueryPool)                                                        \
  X(vkDestroyShaderModule)                                                     \
  X(vkEndCommandBuffer)                                                        \
  X(vkEnumerateDeviceExtensionProperties)                                      \
  X(vkEnumeratePhysicalDevices)                                                \
  X(vkFreeMemory)                                                              \
  X(vkGetBufferMemoryRequirements)                                             \
  X(vkGetDeviceQueue)                                                          \
  X(vkGetPhysicalDeviceFeatures2)                                              \
  X(vkGetPhysicalDeviceMemoryProperties)                                       \
  X(vkGetPhysicalDeviceProperties)                                             \
  X(vkGetPhysicalDeviceProperties2)                                            \
  X(vkGetPhysicalDeviceQueueFamilyProperties)                                  \
  X(vkGetQueryPoolResults)                                                     \
  X(vkMapMemory)                                                               \
  X(vkQueueSubmit)                                                             \
  X(vkQueueWaitIdle)                                                           \
  X(vkUpdateDescriptorSets)

/// Calls `function` through `instance`, and gives an `llvm::Error` that names
/// it.
#define CG_VK_CALL(instance, function, ...)                                    \
  cg::vk::check((instance).function(__VA_ARGS__), #function)

namespace cg::vk {

llvm::Error check(VkResult result, llvm::StringRef function);

/// Gathers a list through a function that first gives its length. `blank` is
/// what an item has to start as.
template <typename Item, typename Function, typename... Args>
std::vector<Item> enumerateAll(Item blank, Function function, Args... args) {
  uint32_t count = 0;
  function(args..., &count, nullptr);
  std::vector<Item> items(count, blank);
  if (count)
    function(args..., &count, items.data());
  items.resize(count);
  return items;
}

class Instance {
public:
  /// Any failure is an `UnavailableError`; there is at least one device.
  static llvm::Expected<std::unique_ptr<Instance>>
  create(llvm::StringRef library);
  Instance() = default;
  Instance(const Instance &) = delete;
  ~Instance();

  /// Null if the loader does not know the function.
  template <typename Function>
  Function find(const char *name) const {
    return reinterpret_cast<Function>(getProcAddress(handle, name));
  }

  /// Those with Vulkan 1.2 or later: GPUs first, a discrete one before others.
  std::vector<VkPhysicalDevice> devices;

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define CG_DECLARE(function) PFN_##function function = nullptr;
  CG_VULKAN_FUNCTIONS(CG_DECLARE)
#undef CG_DECLARE
  // NOLINTEND(bugprone-macro-parentheses)

private:
  llvm::Error initialize(llvm::StringRef library);
  llvm::Error findDevices();

  PFN_vkGetInstanceProcAddr getProcAddress = nullptr;
  VkInstance handle = VK_NULL_HANDLE;
};

} // namespace cg::vk

#endif // CG_LIB_RUNTIME_VULKAN_INSTANCE_H
