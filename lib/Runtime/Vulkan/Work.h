// A launch or a copy, with the Vulkan objects that its commands need.

#ifndef CG_LIB_RUNTIME_VULKAN_WORK_H
#define CG_LIB_RUNTIME_VULKAN_WORK_H

#include "Kernel.h"

namespace cg::vk {

/// A `DeviceAddress` names its allocation by the handle of the buffer.
inline VkBuffer getBufferHandle(DeviceAddress address) {
  return llvm::bit_cast<VkBuffer>(address.allocation);
}

/// A view that cannot be bound where it lies is staged: copied to a buffer of
/// its own before the kernel runs, and back afterwards if it may be written.
class Work {
public:
  explicit Work(Context &context) : context(context) {}

  llvm::Error prepare(const DeviceWork &work);
  /// Adds the commands, which end with a barrier. They may be added repeatedly.
  void addCommands() const;

private:
  llvm::Error prepareCopy(const DeviceCopy &copy);
  llvm::Error prepareLaunch(const DeviceLaunch &launch);
  llvm::Expected<VkBuffer> createStagingBuffer(uint64_t bytes);
  llvm::Error checkStagedWrites(llvm::ArrayRef<DeviceBuffer> views) const;
  llvm::Error stageViews(llvm::ArrayRef<DeviceBuffer> views,
                         llvm::MutableArrayRef<VkDescriptorBufferInfo> bound);
  llvm::Error bindViews(llvm::ArrayRef<DeviceBuffer> views);
  void addDispatch() const;

  Context &context;
  std::vector<Buffer> stagingBuffers;
  std::vector<BufferCopy> copiesBefore, copiesAfter;
  /// Null for a copy.
  Kernel *kernel = nullptr;
  Extents grid = {};
  std::vector<uint8_t> pushConstants;
  Owned<VkDescriptorPool> pool;
  VkDescriptorSet descriptors = VK_NULL_HANDLE;
};

} // namespace cg::vk

#endif // CG_LIB_RUNTIME_VULKAN_WORK_H
