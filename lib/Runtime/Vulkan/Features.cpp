#include "Features.h"

using namespace cg;
using namespace cg::vk;
using namespace llvm;

FeatureChain::FeatureChain(const StringSet<> &deviceExtensions) {
  head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  auto link = [&](auto &features, VkStructureType type,
                  const char *extension = nullptr) {
    if (extension && !deviceExtensions.contains(extension))
      return;
    if (extension)
      extensions.push_back(extension);
    features.sType = type;
    features.pNext = std::exchange(head.pNext, &features);
  };
#define CG_TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
  link(core11, CG_TYPE(VULKAN_1_1_FEATURES));
  link(core12, CG_TYPE(VULKAN_1_2_FEATURES));
  link(maintenance4, CG_TYPE(MAINTENANCE_4_FEATURES), "VK_KHR_maintenance4");
  link(atomicFloat, CG_TYPE(SHADER_ATOMIC_FLOAT_FEATURES_EXT),
       "VK_EXT_shader_atomic_float");
  link(dotProduct, CG_TYPE(SHADER_INTEGER_DOT_PRODUCT_FEATURES),
       "VK_KHR_shader_integer_dot_product");
  link(sizeControl, CG_TYPE(SUBGROUP_SIZE_CONTROL_FEATURES),
       "VK_EXT_subgroup_size_control");
  link(sharedLayout, CG_TYPE(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
       "VK_KHR_workgroup_memory_explicit_layout");
#ifdef VK_KHR_cooperative_matrix
  link(matrix, CG_TYPE(COOPERATIVE_MATRIX_FEATURES_KHR),
       "VK_KHR_cooperative_matrix");
#endif
#ifdef VK_KHR_shader_bfloat16
  link(bfloat16, CG_TYPE(SHADER_BFLOAT16_FEATURES_KHR),
       "VK_KHR_shader_bfloat16");
#endif
#undef CG_TYPE
}

std::vector<std::pair<StringRef, VkBool32 *>> FeatureChain::getFields() {
#define CG_FIELD(features, name)                                               \
  {                                                                            \
    #name, &(features).name                                                    \
  }
  return {
      CG_FIELD(head.features, shaderFloat64),
      CG_FIELD(head.features, shaderInt16),
      CG_FIELD(head.features, shaderInt64),
      CG_FIELD(core11, storageBuffer16BitAccess),
      CG_FIELD(core11, storagePushConstant16),
      CG_FIELD(core11, uniformAndStorageBuffer16BitAccess),
      CG_FIELD(core11, variablePointers),
      CG_FIELD(core11, variablePointersStorageBuffer),
      CG_FIELD(core12, scalarBlockLayout),
      CG_FIELD(core12, shaderBufferInt64Atomics),
      CG_FIELD(core12, shaderFloat16),
      CG_FIELD(core12, shaderInt8),
      CG_FIELD(core12, shaderSharedInt64Atomics),
      CG_FIELD(core12, shaderSubgroupExtendedTypes),
      CG_FIELD(core12, storageBuffer8BitAccess),
      CG_FIELD(core12, storagePushConstant8),
      CG_FIELD(core12, subgroupBroadcastDynamicId),
      CG_FIELD(core12, uniformAndStorageBuffer8BitAccess),
      CG_FIELD(core12, vulkanMemoryModel),
      CG_FIELD(core12, vulkanMemoryModelDeviceScope),
      CG_FIELD(maintenance4, maintenance4),
      CG_FIELD(atomicFloat, shaderBufferFloat32AtomicAdd),
      CG_FIELD(atomicFloat, shaderBufferFloat32Atomics),
      CG_FIELD(atomicFloat, shaderBufferFloat64AtomicAdd),
      CG_FIELD(atomicFloat, shaderBufferFloat64Atomics),
      CG_FIELD(atomicFloat, shaderSharedFloat32AtomicAdd),
      CG_FIELD(atomicFloat, shaderSharedFloat32Atomics),
      CG_FIELD(atomicFloat, shaderSharedFloat64AtomicAdd),
      CG_FIELD(atomicFloat, shaderSharedFloat64Atomics),
      CG_FIELD(dotProduct, shaderIntegerDotProduct),
      CG_FIELD(sizeControl, computeFullSubgroups),
      CG_FIELD(sizeControl, subgroupSizeControl),
      CG_FIELD(sharedLayout, workgroupMemoryExplicitLayout),
      CG_FIELD(sharedLayout, workgroupMemoryExplicitLayout16BitAccess),
      CG_FIELD(sharedLayout, workgroupMemoryExplicitLayout8BitAccess),
#ifdef VK_KHR_cooperative_matrix
      CG_FIELD(matrix, cooperativeMatrix),
#endif
#ifdef VK_KHR_shader_bfloat16
      CG_FIELD(bfloat16, shaderBFloat16CooperativeMatrix),
      CG_FIELD(bfloat16, shaderBFloat16DotProduct),
      CG_FIELD(bfloat16, shaderBFloat16Type),
#endif
  };
#undef CG_FIELD
}

StringSet<> FeatureChain::getNames() {
  StringSet<> names;
  for (auto [name, field] : getFields())
    if (*field)
      names.insert(name);
  return names;
}

void FeatureChain::enable(const StringSet<> &names) {
  for (auto [name, field] : getFields())
    *field = names.contains(name);
}

static constexpr Capability knownCapabilities[] = {
    {0, "Matrix", ""},
    {1, "Shader", ""},
    {9, "Float16", "shaderFloat16"},
    {10, "Float64", "shaderFloat64"},
    {11, "Int64", "shaderInt64"},
    {12, "Int64Atomics", "shaderBufferInt64Atomics"},
    {22, "Int16", "shaderInt16"},
    {39, "Int8", "shaderInt8"},
    {61, "GroupNonUniform", "basic subgroup operations"},
    {62, "GroupNonUniformVote", "subgroup votes"},
    {63, "GroupNonUniformArithmetic", "subgroup arithmetic"},
    {64, "GroupNonUniformBallot", "subgroup ballots"},
    {65, "GroupNonUniformShuffle", "subgroup shuffles"},
    {66, "GroupNonUniformShuffleRelative", "relative subgroup shuffles"},
    {67, "GroupNonUniformClustered", "clustered subgroup operations"},
    {68, "GroupNonUniformQuad", "quad subgroup operations"},
    {4428, "WorkgroupMemoryExplicitLayoutKHR", "workgroupMemoryExplicitLayout"},
    {4429, "WorkgroupMemoryExplicitLayout8BitAccessKHR",
     "workgroupMemoryExplicitLayout8BitAccess"},
    {4430, "WorkgroupMemoryExplicitLayout16BitAccessKHR",
     "workgroupMemoryExplicitLayout16BitAccess"},
    {4433, "StorageBuffer16BitAccess", "storageBuffer16BitAccess"},
    {4434, "UniformAndStorageBuffer16BitAccess",
     "uniformAndStorageBuffer16BitAccess"},
    {4435, "StoragePushConstant16", "storagePushConstant16"},
    {4441, "VariablePointersStorageBuffer", "variablePointersStorageBuffer"},
    {4442, "VariablePointers", "variablePointers"},
    {4448, "StorageBuffer8BitAccess", "storageBuffer8BitAccess"},
    {4449, "UniformAndStorageBuffer8BitAccess",
     "uniformAndStorageBuffer8BitAccess"},
    {4450, "StoragePushConstant8", "storagePushConstant8"},
    // What these five need depends on the widths in the execution modes.
    {4464, "DenormPreserve", ""},
    {4465, "DenormFlushToZero", ""},
    {4466, "SignedZeroInfNanPreserve", ""},
    {4467, "RoundingModeRTE", ""},
    {4468, "RoundingModeRTZ", ""},
    {5116, "BFloat16TypeKHR", "shaderBFloat16Type"},
    {5117, "BFloat16DotProductKHR", "shaderBFloat16DotProduct"},
    {5118, "BFloat16CooperativeMatrixKHR", "shaderBFloat16CooperativeMatrix"},
    {5345, "VulkanMemoryModel", "vulkanMemoryModel"},
    {5346, "VulkanMemoryModelDeviceScope", "vulkanMemoryModelDeviceScope"},
    {6016, "DotProductInputAll", "shaderIntegerDotProduct"},
    {6017, "DotProductInput4x8Bit", "shaderIntegerDotProduct"},
    {6018, "DotProductInput4x8BitPacked", "shaderIntegerDotProduct"},
    {6019, "DotProduct", "shaderIntegerDotProduct"},
#ifdef VK_KHR_cooperative_matrix
    {6022, "CooperativeMatrixKHR", "cooperativeMatrix"},
#else
    {6022, "CooperativeMatrixKHR",
     "cooperativeMatrix, which this build's Vulkan headers predate"},
#endif
    {6033, "AtomicFloat32AddEXT", "shaderBufferFloat32AtomicAdd"},
    {6034, "AtomicFloat64AddEXT", "shaderBufferFloat64AtomicAdd"},
};

const Capability *vk::findCapability(uint32_t number) {
  for (const Capability &capability : knownCapabilities)
    if (capability.number == number)
      return &capability;
  return nullptr;
}

void vk::addPropertyNames(const VkPhysicalDeviceVulkan11Properties &core11,
                          const VkPhysicalDeviceVulkan12Properties &core12,
                          StringSet<> &names) {
  // The bits of the classes are in the order of their capabilities.
  constexpr uint32_t groupNonUniform = 61, classes = 8;
  for (uint32_t bit = 0; bit < classes; ++bit)
    if (core11.subgroupSupportedOperations >> bit & 1)
      names.insert(findCapability(groupNonUniform + bit)->requirement);

#define CG_CONTROL(name) {#name, core12.name}
#define CG_CONTROLS(name)                                                      \
  CG_CONTROL(name##16), CG_CONTROL(name##32), CG_CONTROL(name##64)
  const std::pair<StringRef, VkBool32> controls[] = {
      CG_CONTROLS(shaderDenormFlushToZeroFloat),
      CG_CONTROLS(shaderDenormPreserveFloat),
      CG_CONTROLS(shaderRoundingModeRTEFloat),
      CG_CONTROLS(shaderRoundingModeRTZFloat),
      CG_CONTROLS(shaderSignedZeroInfNanPreserveFloat)};
#undef CG_CONTROLS
#undef CG_CONTROL
  for (auto [name, isSupported] : controls)
    if (isSupported)
      names.insert(name);
}
