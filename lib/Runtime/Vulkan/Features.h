// The optional parts of Vulkan that a compute kernel can need.

#ifndef CG_LIB_RUNTIME_VULKAN_FEATURES_H
#define CG_LIB_RUNTIME_VULKAN_FEATURES_H

#include "Instance.h"
#include "llvm/ADT/StringSet.h"

namespace cg::vk {

/// The structures through which features are asked about and enabled, linked
/// into one chain.
struct FeatureChain {
  /// Links those that a device with these extensions knows.
  explicit FeatureChain(const llvm::StringSet<> &deviceExtensions);
  FeatureChain(const FeatureChain &) = delete;

  /// The names of the features that are on, of those that kernels can use.
  llvm::StringSet<> getNames();
  void enable(const llvm::StringSet<> &names);

  VkPhysicalDeviceFeatures2 head = {};
  /// The extensions that the chain relies on.
  std::vector<const char *> extensions;

private:
  std::vector<std::pair<llvm::StringRef, VkBool32 *>> getFields();

  VkPhysicalDeviceVulkan11Features core11 = {};
  VkPhysicalDeviceVulkan12Features core12 = {};
  VkPhysicalDeviceMaintenance4Features maintenance4 = {};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomicFloat = {};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dotProduct = {};
  VkPhysicalDeviceSubgroupSizeControlFeatures sizeControl = {};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR sharedLayout = {};
#ifdef VK_KHR_cooperative_matrix
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix = {};
#endif
#ifdef VK_KHR_shader_bfloat16
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bfloat16 = {};
#endif
};

/// A SPIR-V capability, and what allows it: a Vulkan feature, or a class of
/// subgroup operations. `requirement` is empty if every device has it.
struct Capability {
  uint32_t number;
  llvm::StringLiteral name;
  llvm::StringLiteral requirement;
};

/// Null for a capability that the launcher cannot enable.
const Capability *findCapability(uint32_t number);

/// Adds the classes of subgroup operations, and the float controls, by name.
void addPropertyNames(const VkPhysicalDeviceVulkan11Properties &core11,
                      const VkPhysicalDeviceVulkan12Properties &core12,
                      llvm::StringSet<> &names);

} // namespace cg::vk

#endif // CG_LIB_RUNTIME_VULKAN_FEATURES_H
