#include "Adapter.h"

#include "Features.h"
#include "Runtime/Errors.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using namespace cg::vk;
using namespace llvm;

Adapter::Adapter(const Instance &instance, VkPhysicalDevice handle)
    : handle(handle) {
  for (const VkExtensionProperties &extension : enumerateAll(
           VkExtensionProperties(),
           instance.vkEnumerateDeviceExtensionProperties, handle, nullptr))
    extensions.insert(extension.extensionName);
  FeatureChain chain(extensions);
  instance.vkGetPhysicalDeviceFeatures2(handle, &chain.head);
  features = chain.getNames();
  readProperties(instance);
  if (features.contains("cooperativeMatrix"))
    readMatrixMultiplies(instance);

  instance.vkGetPhysicalDeviceMemoryProperties(handle, &memory);
  for (const VkMemoryHeap &heap :
       ArrayRef(memory.memoryHeaps, memory.memoryHeapCount))
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
      info.memoryBytes = std::max(info.memoryBytes, heap.size);
  maxAllocationBytes = std::min(maxAllocationBytes, info.memoryBytes);
  info.maxThreads = limits.maxComputeWorkGroupInvocations;
  copy(limits.maxComputeWorkGroupSize, info.maxBlock.begin());
  copy(limits.maxComputeWorkGroupCount, info.maxGrid.begin());
  // A folded grid counts on this to number its workgroups in 32 bits.
  info.maxGrid[1] = std::min<int64_t>(info.maxGrid[1], 65535);
  info.maxSharedBytes = limits.maxComputeSharedMemorySize;
  // A buffer is bound as whole words.
  info.maxBufferBytes = int64_t(alignDown(limits.maxStorageBufferRange, 4));
  // A kernel may reach narrow elements through the words around them.
  info.bufferAlignment =
      std::max<int64_t>(limits.minStorageBufferOffsetAlignment, 4);
}

void Adapter::readProperties(const Instance &instance) {
  VkPhysicalDeviceSubgroupSizeControlProperties sizes{
      .sType =
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): an output.
  VkPhysicalDeviceVulkan12Properties core12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
      .pNext = features.contains("subgroupSizeControl") ? &sizes : nullptr};
  VkPhysicalDeviceVulkan11Properties core11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
      .pNext = &core12};
  VkPhysicalDeviceProperties2 head{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
      .pNext = &core11};
  instance.vkGetPhysicalDeviceProperties2(handle, &head);

  uint32_t version = head.properties.apiVersion;
  info.name = head.properties.deviceName;
  info.arch = formatv("Vulkan {0}.{1}", VK_API_VERSION_MAJOR(version),
                      VK_API_VERSION_MINOR(version));
  limits = head.properties.limits;
  maxAllocationBytes = core11.maxMemoryAllocationSize;
  maxSpirvMinorVersion = version >= VK_API_VERSION_1_3 ? 6 : 5;
  addPropertyNames(core11, core12, features);

  minSubgroupSize = usualSubgroupSize = maxSubgroupSize = core11.subgroupSize;
  choosesSubgroupSize =
      sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  if (choosesSubgroupSize) {
    minSubgroupSize = sizes.minSubgroupSize;
    maxSubgroupSize = sizes.maxSubgroupSize;
    maxSubgroups = sizes.maxComputeWorkgroupSubgroups;
  }
}

#ifdef VK_KHR_cooperative_matrix
static std::string nameComponent(VkComponentTypeKHR type) {
  static constexpr const char *names[] = {"f16",  "f32",  "f64",  "si8",
                                          "si16", "si32", "si64", "ui8",
                                          "ui16", "ui32", "ui64"};
#ifdef VK_KHR_shader_bfloat16
  if (type == VK_COMPONENT_TYPE_BFLOAT16_KHR)
    return "bf16";
#endif
  return size_t(type) < std::size(names) ? names[type] : "";
}

void Adapter::readMatrixMultiplies(const Instance &instance) {
  auto list =
      instance.find<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
          "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  if (!list)
    return;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): an output.
  VkCooperativeMatrixPropertiesKHR blank{
      .sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  for (const auto &shape : enumerateAll(blank, list, handle)) {
    MatrixMultiply multiply{
        shape.MSize,
        shape.NSize,
        shape.KSize,
        {nameComponent(shape.AType), nameComponent(shape.BType),
         nameComponent(shape.CType), nameComponent(shape.ResultType)}};
    if (shape.scope == VK_SCOPE_SUBGROUP_KHR &&
        !is_contained(multiply.elements, ""))
      matrixMultiplies.insert(multiply);
  }
}
#else
void Adapter::readMatrixMultiplies(const Instance &) {}
#endif

Error Adapter::checkFeatures(StringRef name, const SpirvKernel &kernel) const {
  std::vector<std::string> lacking;
  auto require = [&](StringRef feature, StringRef reason) {
    if (!feature.empty() && !features.contains(feature))
      lacking.push_back(formatv("{0} (for {1})", feature, reason));
  };
  for (uint32_t number : kernel.capabilities) {
    const Capability *capability = findCapability(number);
    if (!capability)
      return failWith("kernel {0} needs SPIR-V capability {1}, which this "
                      "launcher cannot enable",
                      name, number);
    require(capability->requirement, capability->name);
  }
  for (auto [mode, width] : kernel.floatControls)
    require(formatv("shader{0}Float{1}", mode, width).str(), mode);
  if (lacking.empty())
    return Error::success();
  return failWith("kernel {0} needs {1}, which device {2} lacks", name,
                  join(lacking, " and "), info.name);
}

std::optional<int64_t>
Adapter::chooseSubgroupSize(const KernelImage &image) const {
  if (image.minSubgroupSize)
    return std::max(*image.minSubgroupSize, usualSubgroupSize);
  return image.subgroupSize;
}

Error Adapter::checkSubgroups(StringRef name, const SpirvKernel &kernel,
                              int64_t size) const {
  if (size < minSubgroupSize || size > maxSubgroupSize || !isPowerOf2_64(size))
    return failWith("kernel {0} needs subgroups of {1} threads, device {2} has "
                    "{3}{4}",
                    name, size, info.name, minSubgroupSize,
                    minSubgroupSize == maxSubgroupSize
                        ? ""
                        : " to " + std::to_string(maxSubgroupSize));
  if (!features.contains("computeFullSubgroups"))
    return failWith("kernel {0} needs computeFullSubgroups, which device {1} "
                    "lacks",
                    name, info.name);
  // Vulkan promises full subgroups only if they divide the rows.
  if (kernel.localSize[0] % size)
    return failWith("kernel {0} needs full subgroups of {1} threads, and has "
                    "{2} threads along x",
                    name, size, kernel.localSize[0]);
  uint64_t subgroups = kernel.localSize[0] / size;
  for (int64_t extent : drop_begin(kernel.localSize))
    subgroups = SaturatingMultiply<uint64_t>(subgroups, extent);
  // Too many threads for the device are reported as that.
  if (subgroups <= uint64_t(info.maxThreads / size))
    return checkLimit(name, subgroups, "subgroups in a workgroup", info,
                      maxSubgroups);
  return Error::success();
}

Error Adapter::checkKernel(StringRef name, const SpirvKernel &kernel,
                           std::optional<int64_t> subgroupSize) const {
  CG_TRY(checkLimit(name, kernel.sharedBytes, "bytes of shared memory", info,
                    info.maxSharedBytes));
  if (kernel.minorVersion > maxSpirvMinorVersion)
    return failWith("kernel {0} needs SPIR-V 1.{1}, device {2} has 1.{3}", name,
                    kernel.minorVersion, info.name, maxSpirvMinorVersion);
  CG_TRY(checkFeatures(name, kernel));
  if (subgroupSize)
    CG_TRY(checkSubgroups(name, kernel, *subgroupSize));
  for (const MatrixMultiply &multiply : kernel.matrixMultiplies)
    if (!matrixMultiplies.contains(multiply))
      return failWith(
          "kernel {0} needs cooperative matrices of {1}, device {2} has {3}",
          name, multiply.str(), info.name,
          join(map_range(matrixMultiplies, std::mem_fn(&MatrixMultiply::str)),
               ", "));
  CG_TRY(checkLimit(name, kernel.isWritable.size(), "storage buffers", info,
                    limits.maxPerStageDescriptorStorageBuffers));
  return checkLimit(name, kernel.getPushConstantBytes(),
                    "bytes of push constants", info,
                    limits.maxPushConstantsSize);
}
