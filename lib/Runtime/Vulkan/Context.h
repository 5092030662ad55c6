// A logical Vulkan device with one queue: its buffers, and commands for it.

#ifndef CG_LIB_RUNTIME_VULKAN_CONTEXT_H
#define CG_LIB_RUNTIME_VULKAN_CONTEXT_H

#include "Adapter.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace cg::vk {

/// An object of a device, which is destroyed with this.
template <typename Handle>
class Owned {
public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks *);

  Owned() = default;
  Owned(Owned &&other) noexcept
      : device(other.device), destroy(other.destroy),
        handle(std::exchange(other.handle, VK_NULL_HANDLE)) {}
  ~Owned() {
    if (handle)
      destroy(device, handle, nullptr);
  }

  /// Where the function that creates the object is to put it.
  Handle *receive(VkDevice owner, Destroy destroyer) {
    device = owner;
    destroy = destroyer;
    return &handle;
  }
  const Handle &operator*() const { return handle; }

private:
  VkDevice device = VK_NULL_HANDLE;
  Destroy destroy = nullptr;
  Handle handle = VK_NULL_HANDLE;
};

/// Calls `vkCreateKIND` with `info`, for the `Owned` object `owned`.
#define CG_VK_CREATE(context, kind, info, owned)                               \
  CG_VK_CALL((context).api, vkCreate##kind, (context).device, &(info),         \
             nullptr,                                                          \
             (owned).receive((context).device, (context).api.vkDestroy##kind))

/// A buffer with memory of its own.
struct Buffer {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
};

struct BufferCopy {
  VkBuffer source = VK_NULL_HANDLE;
  VkBuffer target = VK_NULL_HANDLE;
  VkBufferCopy region = {};
};

class Context {
public:
  Context(const Instance &api, const Adapter &adapter)
      : api(api), adapter(adapter) {}
  Context(const Context &) = delete;
  ~Context();

  /// Creates the device, with every feature on that a kernel could use.
  llvm::Error initialize();

  /// In the device's own memory, or else in memory that the host can map.
  llvm::Expected<Buffer> createBuffer(uint64_t bytes, bool isForHost = false);

  /// Replaces the recorded commands by those that `body` adds.
  llvm::Error record(llvm::function_ref<void()> body);
  /// Runs the recorded commands, and waits for them.
  llvm::Error submit();
  llvm::Error run(llvm::function_ref<void()> body);

  /// Adds a copy, and a barrier after it.
  void addCopy(const BufferCopy &copy);
  /// Makes later commands, and the host, wait for earlier ones and see what
  /// they wrote.
  void addBarrier();

  const Instance &api;
  const Adapter &adapter;
  VkDevice device = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  /// 0 if the queue has no clock.
  uint32_t timestampBits = 0;

private:
  llvm::Error createDevice(uint32_t family);

  VkQueue queue = VK_NULL_HANDLE;
  std::optional<Owned<VkCommandPool>> commandPool;
};

} // namespace cg::vk

#endif // CG_LIB_RUNTIME_VULKAN_CONTEXT_H
