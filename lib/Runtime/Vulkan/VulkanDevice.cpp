#include "Runtime/DriverLibrary.h"
#include "Runtime/Errors.h"
#include "Runtime/Launchers.h"
#include "Work.h"

#include <deque>
#include <map>

using namespace cg;
using namespace cg::vk;
using namespace llvm;

namespace {
/// Buffers lie in the device's own memory, and the host reaches them through
/// one mapped window.
class VulkanDevice final : public Device {
public:
  VulkanDevice(std::unique_ptr<Instance> owned, unsigned ordinal)
      : instance(std::move(owned)),
        adapter(*instance, instance->devices[ordinal]),
        context(*instance, adapter) {}

  const DeviceInfo &getInfo() const override { return adapter.info; }
  Expected<DeviceAddress> allocate(uint64_t bytes) override;
  Error release(DeviceAddress address) override;
  Error upload(ArrayRef<uint8_t> source, DeviceAddress target) override;
  Error download(DeviceAddress source,
                 MutableArrayRef<uint8_t> target) override;
  Error fill(DeviceAddress target, uint8_t byte, uint64_t count) override;
  Expected<DeviceKernel> loadKernel(const KernelModule &module,
                                    StringRef name) override;
  Error run(const DeviceWork &work) override;
  Expected<std::vector<double>> timeBatch(ArrayRef<DeviceWork> work,
                                          int64_t repeats,
                                          int64_t samples) override;

private:
  static constexpr uint64_t windowBytes = 8 << 20;

  /// Nothing is created until it is needed, which is after the checks.
  Error startOnce();
  Error copyFromWindow(DeviceAddress target, uint64_t bytes);

  std::unique_ptr<Instance> instance;
  Adapter adapter;
  Context context;
  std::optional<Buffer> window;
  void *mapped = nullptr;
  std::map<uint64_t, Buffer> allocations;
  std::deque<Kernel> kernels;
};
} // namespace

Error VulkanDevice::startOnce() {
  if (mapped)
    return Error::success();
  CG_TRY(context.initialize());
  Expected<Buffer> buffer =
      context.createBuffer(windowBytes, /*isForHost=*/true);
  if (!buffer)
    return buffer.takeError();
  window.emplace(std::move(*buffer));
  return CG_VK_CALL(*instance, vkMapMemory, context.device, *window->memory, 0,
                    VK_WHOLE_SIZE, 0, &mapped);
}

Expected<DeviceAddress> VulkanDevice::allocate(uint64_t bytes) {
  CG_TRY(startOnce());
  // A view is bound as whole words, and an empty one as a word.
  Expected<Buffer> buffer = context.createBuffer(alignTo(bytes + 1, 4));
  if (!buffer)
    return describeFailedAllocation(bytes, adapter.info, buffer.takeError());
  auto handle = llvm::bit_cast<uint64_t>(*buffer->handle);
  allocations.emplace(handle, std::move(*buffer));
  return DeviceAddress{handle, 0};
}

Error VulkanDevice::release(DeviceAddress address) {
  allocations.erase(address.allocation);
  return Error::success();
}

Error VulkanDevice::copyFromWindow(DeviceAddress target, uint64_t bytes) {
  return context.run([&] {
    context.addCopy(
        {*window->handle, getBufferHandle(target), {0, target.offset, bytes}});
  });
}

Error VulkanDevice::upload(ArrayRef<uint8_t> source, DeviceAddress target) {
  for (uint64_t at = 0; at < source.size(); at += windowBytes) {
    uint64_t bytes = std::min(source.size() - at, windowBytes);
    std::memcpy(mapped, &source[at], bytes);
    CG_TRY(copyFromWindow(target + at, bytes));
  }
  return Error::success();
}

Error VulkanDevice::download(DeviceAddress source,
                             MutableArrayRef<uint8_t> target) {
  for (uint64_t at = 0; at < target.size(); at += windowBytes) {
    uint64_t bytes = std::min(target.size() - at, windowBytes);
    CG_TRY(context.run([&] {
      context.addCopy({getBufferHandle(source),
                       *window->handle,
                       {source.offset + at, 0, bytes}});
    }));
    std::memcpy(&target[at], mapped, bytes);
  }
  return Error::success();
}

Error VulkanDevice::fill(DeviceAddress target, uint8_t byte, uint64_t count) {
  std::memset(mapped, byte, std::min(count, windowBytes));
  for (uint64_t at = 0; at < count; at += windowBytes)
    CG_TRY(copyFromWindow(target + at, std::min(count - at, windowBytes)));
  return Error::success();
}

Expected<DeviceKernel> VulkanDevice::loadKernel(const KernelModule &module,
                                                StringRef name) {
  auto image = find_if(module.images, [](const KernelImage &candidate) {
    return candidate.format == "spirv";
  });
  if (image == module.images.end())
    return failWith("module {0} holds no SPIR-V", module.name);
  SpirvKernel needs;
  CG_TRY(reflectSpirv(image->data, name).moveInto(needs));
  CG_TRY(adapter.checkKernel(name, needs, adapter.chooseSubgroupSize(*image)));

  DeviceKernel loaded;
  loaded.name = name;
  loaded.format = image->format;
  loaded.maxThreads = adapter.info.maxThreads;
  loaded.staticSharedBytes = needs.sharedBytes;
  FixedInterface &fixed = loaded.fixedInterface.emplace();
  fixed.block = needs.localSize;
  fixed.buffers = needs.isWritable.size();
  for (const SpirvKernel::PushConstant &constant : needs.pushConstants)
    fixed.scalarBytes.push_back(constant.bytes);
  loaded.handle = &kernels.emplace_back(
      Kernel{.name = name.str(), .image = &*image, .needs = std::move(needs)});
  return loaded;
}

Error VulkanDevice::run(const DeviceWork &work) {
  CG_TRY(startOnce());
  Work prepared(context);
  CG_TRY(prepared.prepare(work));
  return context.run([&] { prepared.addCommands(); });
}

Expected<std::vector<double>> VulkanDevice::timeBatch(ArrayRef<DeviceWork> work,
                                                      int64_t repeats,
                                                      int64_t samples) {
  if (!context.timestampBits)
    return failWith("device {0} has no clock to time with", adapter.info.name);
  std::vector<Work> prepared;
  for (const DeviceWork &item : work)
    CG_TRY(prepared.emplace_back(context).prepare(item));
  Owned<VkQueryPool> clock;
  VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                             .queryType = VK_QUERY_TYPE_TIMESTAMP,
                             .queryCount = 2};
  CG_TRY(CG_VK_CREATE(context, QueryPool, info, clock));
  auto addTimestamp = [&](uint32_t query) {
    instance->vkCmdWriteTimestamp(
        context.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, *clock, query);
  };
  CG_TRY(context.record([&] {
    instance->vkCmdResetQueryPool(context.commands, *clock, 0, 2);
    addTimestamp(0);
    for (int64_t i = 0; i < repeats; ++i)
      for (const Work &item : prepared)
        item.addCommands();
    addTimestamp(1);
  }));

  // The first replay warms up.
  CG_TRY(context.submit());
  std::vector<double> seconds(samples);
  for (double &sample : seconds) {
    uint64_t ticks[2] = {};
    CG_TRY(context.submit());
    CG_TRY(CG_VK_CALL(*instance, vkGetQueryPoolResults, context.device, *clock,
                      0, 2, sizeof(ticks), ticks, sizeof(ticks[0]),
                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    uint64_t elapsed = (ticks[1] - ticks[0]) & maxUIntN(context.timestampBits);
    sample = elapsed * double(adapter.limits.timestampPeriod) / 1e9;
  }
  return seconds;
}

static Expected<std::vector<DeviceInfo>> listVulkanDevices(StringRef library) {
  std::unique_ptr<Instance> instance;
  CG_TRY(Instance::create(library).moveInto(instance));
  std::vector<DeviceInfo> devices;
  for (VkPhysicalDevice device : instance->devices)
    devices.push_back(Adapter(*instance, device).info);
  return devices;
}

static Expected<std::unique_ptr<Device>> openVulkanDevice(StringRef library,
                                                          unsigned ordinal) {
  std::unique_ptr<Instance> instance;
  CG_TRY(Instance::create(library).moveInto(instance));
  CG_TRY(checkOrdinal("vulkan", ordinal, instance->devices.size()));
  return std::make_unique<VulkanDevice>(std::move(instance), ordinal);
}

Launcher cg::getVulkanLauncher() {
  return {"vulkan", listVulkanDevices, openVulkanDevice};
}
