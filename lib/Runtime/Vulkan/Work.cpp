#include "Work.h"

#include "Runtime/Errors.h"

#include <map>

using namespace cg;
using namespace cg::vk;
using namespace llvm;

static bool overlap(const DeviceBuffer &a, const DeviceBuffer &b) {
  return a.address.allocation == b.address.allocation &&
         std::max(a.address.offset, b.address.offset) <
             std::min(a.address.offset + a.bytes, b.address.offset + b.bytes);
}

/// Whole words, as kernels may access narrow elements so, and at least one, as
/// Vulkan has no empty ranges. Allocations have room for that.
static uint64_t getBoundBytes(uint64_t bytes) {
  return alignTo(std::max<uint64_t>(bytes, 1), 4);
}

Expected<VkBuffer> Work::createStagingBuffer(uint64_t bytes) {
  Expected<Buffer> buffer = context.createBuffer(bytes);
  if (!buffer)
    return buffer.takeError();
  return *stagingBuffers.emplace_back(std::move(*buffer)).handle;
}

Error Work::prepareCopy(const DeviceCopy &copy) {
  BufferCopy direct{getBufferHandle(copy.source),
                    getBufferHandle(copy.target),
                    {copy.source.offset, copy.target.offset, copy.bytes}};
  if (overlap({copy.source, copy.bytes}, {copy.target, copy.bytes})) {
    VkBuffer staging = VK_NULL_HANDLE;
    CG_TRY(createStagingBuffer(copy.bytes).moveInto(staging));
    copiesBefore.push_back(
        {direct.source, staging, {copy.source.offset, 0, copy.bytes}});
    direct.source = staging;
    direct.region.srcOffset = 0;
  }
  copiesAfter.push_back(direct);
  return Error::success();
}

/// Copying one such view back would undo the writes through the other.
Error Work::checkStagedWrites(ArrayRef<DeviceBuffer> views) const {
  const DeviceInfo &device = context.adapter.info;
  for (auto [i, a] : enumerate(views))
    for (auto [j, b] : enumerate(views.take_front(i)))
      if (kernel->needs.isWritable[i] && kernel->needs.isWritable[j] &&
          overlap(a, b) &&
          (a.address.offset - b.address.offset) % device.bufferAlignment)
        return failWith(
            "it may write buffers {0} and {1}, which overlap and start {2} "
            "bytes apart; device {3} binds only multiples of {4}",
            j, i, AbsoluteDifference(a.address.offset, b.address.offset),
            device.name, device.bufferAlignment);
  return Error::success();
}

/// Views of one allocation that are misaligned alike are staged together, and
/// so go on sharing their memory.
Error Work::stageViews(ArrayRef<DeviceBuffer> views,
                       MutableArrayRef<VkDescriptorBufferInfo> bound) {
  std::map<std::pair<uint64_t, uint64_t>, std::vector<size_t>> groups;
  for (auto [index, view] : enumerate(views))
    if (uint64_t excess =
            view.address.offset % context.adapter.info.bufferAlignment)
      groups[{view.address.allocation, excess}].push_back(index);
  if (!groups.empty())
    CG_TRY(checkStagedWrites(views));

  for (ArrayRef<size_t> group : make_second_range(groups)) {
    uint64_t begin = UINT64_MAX, end = 0;
    for (size_t index : group) {
      begin = std::min(begin, bound[index].offset);
      end = std::max(end, bound[index].offset + bound[index].range);
    }
    VkBuffer home = bound[group.front()].buffer, staging = VK_NULL_HANDLE;
    CG_TRY(createStagingBuffer(end - begin).moveInto(staging));
    for (size_t index : group) {
      uint64_t from = bound[index].offset, bytes = views[index].bytes;
      bound[index].buffer = staging;
      bound[index].offset = from - begin;
      copiesBefore.push_back({home, staging, {from, from - begin, bytes}});
      if (kernel->needs.isWritable[index])
        copiesAfter.push_back({staging, home, {from - begin, from, bytes}});
    }
  }
  return Error::success();
}

Error Work::bindViews(ArrayRef<DeviceBuffer> views) {
  std::vector<VkDescriptorBufferInfo> bound;
  for (const DeviceBuffer &view : views)
    bound.push_back({getBufferHandle(view.address), view.address.offset,
                     getBoundBytes(view.bytes)});
  CG_TRY(stageViews(views, bound));

  VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                            uint32_t(views.size())};
  VkDescriptorPoolCreateInfo poolInfo{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .maxSets = 1,
      .poolSizeCount = 1,
      .pPoolSizes = &size};
  CG_TRY(CG_VK_CREATE(context, DescriptorPool, poolInfo, pool));
  VkDescriptorSetAllocateInfo setInfo{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = *pool,
      .descriptorSetCount = 1,
      .pSetLayouts = &*kernel->setLayout};
  CG_TRY(CG_VK_CALL(context.api, vkAllocateDescriptorSets, context.device,
                    &setInfo, &descriptors));
  for (auto [binding, buffer] : enumerate(bound)) {
    VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               .dstSet = descriptors,
                               .dstBinding = uint32_t(binding),
                               .descriptorCount = 1,
                               .descriptorType = size.type,
                               .pBufferInfo = &buffer};
    context.api.vkUpdateDescriptorSets(context.device, 1, &write, 0, nullptr);
  }
  return Error::success();
}

Error Work::prepareLaunch(const DeviceLaunch &launch) {
  kernel = static_cast<Kernel *>(launch.kernel->handle);
  grid = launch.grid;
  CG_TRY(kernel->createPipeline(context));

  pushConstants.resize(kernel->needs.getPushConstantBytes());
  for (auto [member, scalar] :
       zip(kernel->needs.pushConstants, launch.getAll<DeviceScalar>())) {
    uint64_t bits = scalar.bits;
    if (scalar.bytes < member.bytes)
      bits &= maxUIntN(scalar.bytes * 8);
    std::memcpy(&pushConstants[member.offset], &bits, member.bytes);
  }
  std::vector<DeviceBuffer> views = launch.getAll<DeviceBuffer>();
  views.resize(kernel->needs.isWritable.size());
  return views.empty() ? Error::success() : bindViews(views);
}

Error Work::prepare(const DeviceWork &work) {
  if (const auto *copy = std::get_if<DeviceCopy>(&work))
    return prepareCopy(*copy);
  return prepareLaunch(std::get<DeviceLaunch>(work));
}

void Work::addDispatch() const {
  const Instance &api = context.api;
  api.vkCmdBindPipeline(context.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                        *kernel->pipeline);
  if (descriptors)
    api.vkCmdBindDescriptorSets(context.commands,
                                VK_PIPELINE_BIND_POINT_COMPUTE, *kernel->layout,
                                0, 1, &descriptors, 0, nullptr);
  if (!pushConstants.empty())
    api.vkCmdPushConstants(context.commands, *kernel->layout,
                           VK_SHADER_STAGE_COMPUTE_BIT, 0, pushConstants.size(),
                           pushConstants.data());
  api.vkCmdDispatch(context.commands, grid[0], grid[1], grid[2]);
  context.addBarrier();
}

void Work::addCommands() const {
  for (const BufferCopy &copy : copiesBefore)
    context.addCopy(copy);
  if (kernel)
    addDispatch();
  for (const BufferCopy &copy : copiesAfter)
    context.addCopy(copy);
}
