#include "Context.h"

#include "Features.h"
#include "Runtime/Errors.h"

using namespace cg;
using namespace cg::vk;
using namespace llvm;

Error Context::createDevice(uint32_t family) {
  FeatureChain features(adapter.extensions);
  features.enable(adapter.features);
  float priority = 1;
  VkDeviceQueueCreateInfo queues{.sType =
                                     VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                 .queueFamilyIndex = family,
                                 .queueCount = 1,
                                 .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.head,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,
      .enabledExtensionCount = uint32_t(features.extensions.size()),
      .ppEnabledExtensionNames = features.extensions.data()};
  CG_TRY(
      CG_VK_CALL(api, vkCreateDevice, adapter.handle, &info, nullptr, &device));
  api.vkGetDeviceQueue(device, family, 0, &queue);
  return Error::success();
}

Error Context::initialize() {
  auto families = enumerateAll(VkQueueFamilyProperties(),
                               api.vkGetPhysicalDeviceQueueFamilyProperties,
                               adapter.handle);
  auto found = find_if(families, [](const VkQueueFamilyProperties &family) {
    return family.queueFlags & VK_QUEUE_COMPUTE_BIT;
  });
  if (found == families.end())
    return failWith("device {0} has no queue for compute", adapter.info.name);
  uint32_t family = found - families.begin();
  timestampBits = found->timestampValidBits;
  CG_TRY(createDevice(family));

  VkCommandPoolCreateInfo pool{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = family};
  CG_TRY(CG_VK_CREATE(*this, CommandPool, pool, commandPool.emplace()));
  VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = **commandPool,
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  return CG_VK_CALL(api, vkAllocateCommandBuffers, device, &info, &commands);
}

Context::~Context() {
  commandPool.reset();
  if (device)
    api.vkDestroyDevice(device, nullptr);
}

/// Of the types with some properties, a driver lists the best one first.
static std::optional<uint32_t>
findMemoryType(const VkPhysicalDeviceMemoryProperties &memory,
               uint32_t allowedTypes, bool isForHost) {
  constexpr VkMemoryPropertyFlags mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  SmallVector<VkMemoryPropertyFlags, 2> choices = {
      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  if (isForHost)
    choices = {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable};
  for (VkMemoryPropertyFlags wanted : choices)
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if (allowedTypes >> type & 1 &&
          (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
        return type;
  return std::nullopt;
}

Expected<Buffer> Context::createBuffer(uint64_t bytes, bool isForHost) {
  if (bytes > adapter.maxAllocationBytes)
    return failWith("its largest allocation is {0:N} bytes",
                    adapter.maxAllocationBytes);
  Buffer buffer;
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = bytes,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  CG_TRY(CG_VK_CREATE(*this, Buffer, info, buffer.handle));
  VkMemoryRequirements needs;
  api.vkGetBufferMemoryRequirements(device, *buffer.handle, &needs);
  std::optional<uint32_t> type =
      findMemoryType(adapter.memory, needs.memoryTypeBits, isForHost);
  if (!type)
    return failWith("it has no type of memory for that");
  VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                              .allocationSize = needs.size,
                              .memoryTypeIndex = *type};
  CG_TRY(CG_VK_CALL(api, vkAllocateMemory, device, &memory, nullptr,
                    buffer.memory.receive(device, api.vkFreeMemory)));
  CG_TRY(CG_VK_CALL(api, vkBindBufferMemory, device, *buffer.handle,
                    *buffer.memory, 0));
  return buffer;
}

Error Context::record(function_ref<void()> body) {
  VkCommandBufferBeginInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CG_TRY(CG_VK_CALL(api, vkBeginCommandBuffer, commands, &info));
  body();
  return CG_VK_CALL(api, vkEndCommandBuffer, commands);
}

Error Context::submit() {
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  CG_TRY(CG_VK_CALL(api, vkQueueSubmit, queue, 1, &info, VK_NULL_HANDLE));
  return CG_VK_CALL(api, vkQueueWaitIdle, queue);
}

Error Context::run(function_ref<void()> body) {
  CG_TRY(record(body));
  return submit();
}

void Context::addCopy(const BufferCopy &copy) {
  if (copy.region.size == 0)
    return;
  api.vkCmdCopyBuffer(commands, copy.source, copy.target, 1, &copy.region);
  addBarrier();
}

void Context::addBarrier() {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags writes =
      VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                          .srcAccessMask = writes,
                          .dstAccessMask = writes | VK_ACCESS_SHADER_READ_BIT |
                                           VK_ACCESS_TRANSFER_READ_BIT |
                                           VK_ACCESS_HOST_READ_BIT};
  api.vkCmdPipelineBarrier(commands, stages,
                           stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier,
                           0, nullptr, 0, nullptr);
}
