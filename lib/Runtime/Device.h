// What a launcher offers, whatever its API.

#ifndef CG_RUNTIME_DEVICE_H
#define CG_RUNTIME_DEVICE_H

#include "Bundle.h"

namespace cg {

/// A driver or device is absent, as opposed to failing.
struct UnavailableError : llvm::ErrorInfo<UnavailableError, llvm::StringError> {
  explicit UnavailableError(const llvm::Twine &reason)
      : ErrorInfo(reason, llvm::inconvertibleErrorCode()) {}

  static char ID; // NOLINT(readability-identifier-naming): LLVM's name.
};

using Extents = std::array<int64_t, 3>;

struct DeviceInfo {
  std::string name;
  std::string arch;
  uint64_t memoryBytes = 0;
  int64_t maxThreads = 0;
  Extents maxBlock = {};
  Extents maxGrid = {};
  /// Along one axis of the grid.
  int64_t maxGridThreads = INT64_MAX;
  int64_t maxSharedBytes = 0;
  /// The most of a buffer that a kernel can be given.
  int64_t maxBufferBytes = INT64_MAX;
  /// A kernel is given other addresses than its multiples only by copying.
  int64_t bufferAlignment = 1;
};

struct DeviceAddress {
  uint64_t allocation = 0;
  uint64_t offset = 0;

  DeviceAddress operator+(uint64_t bytes) const {
    return {allocation, offset + bytes};
  }
};

struct DeviceBuffer {
  DeviceAddress address;
  uint64_t bytes = 0;
};

/// What a kernel's code says about its launches, where it says so.
struct FixedInterface {
  Extents block = {};
  size_t buffers = 0;
  std::vector<int64_t> scalarBytes;
};

/// A kernel that a device has loaded.
struct DeviceKernel {
  void *handle = nullptr;
  std::string name;
  /// The format of the image that was loaded.
  std::string format;
  /// Its registers may allow fewer threads than the device does.
  int64_t maxThreads = 0;
  int64_t staticSharedBytes = 0;
  /// Absent where the driver does not tell.
  std::optional<int64_t> privateBytes;
  std::optional<int64_t> registers;
  std::optional<FixedInterface> fixedInterface;
};

struct DeviceScalar {
  int64_t bits = 0;
  int64_t bytes = 8;
};

struct DeviceLaunch {
  const DeviceKernel *kernel = nullptr;
  Extents grid = {};
  Extents block = {};
  int64_t dynamicSharedBytes = 0;
  std::vector<std::variant<DeviceBuffer, DeviceScalar>> parameters;
  /// In workgroups. Only CUDA has clusters.
  std::optional<Extents> cluster;

  /// The buffers or the scalars among the parameters.
  template <typename Kind>
  std::vector<Kind> getAll() const {
    std::vector<Kind> found;
    for (const auto &parameter : parameters)
      if (const auto *typed = std::get_if<Kind>(&parameter))
        found.push_back(*typed);
    return found;
  }
};

struct DeviceCopy {
  DeviceAddress source;
  DeviceAddress target;
  uint64_t bytes = 0;
};

/// A tensor, and the boxes that are fetched from it.
struct DeviceTensor {
  DeviceAddress start;
  ElementType element;
  llvm::ArrayRef<int64_t> sizes, strides, box, steps;
  int64_t swizzleBytes = 0;
  bool fillsNan = false;
};

constexpr int64_t tensorMapBytes = 128;

/// Work that involves no host memory, and so can be replayed.
using DeviceWork = std::variant<DeviceLaunch, DeviceCopy>;

/// Each call takes effect after the earlier ones. The device releases what is
/// left when it is destroyed.
class Device {
public:
  virtual ~Device() = default;

  /// Every allocation starts at a multiple of this.
  static constexpr int64_t allocationAlignment = 256;

  virtual const DeviceInfo &getInfo() const = 0;

  virtual llvm::Expected<DeviceAddress> allocate(uint64_t bytes) = 0;
  virtual llvm::Error release(DeviceAddress address) = 0;
  virtual llvm::Error upload(llvm::ArrayRef<uint8_t> source,
                             DeviceAddress target) = 0;
  virtual llvm::Error download(DeviceAddress source,
                               llvm::MutableArrayRef<uint8_t> target) = 0;
  virtual llvm::Error fill(DeviceAddress target, uint8_t byte,
                           uint64_t count) = 0;

  /// Describes `tensor` to the copy engine; most devices have none.
  virtual llvm::Error writeTensorMap(const DeviceTensor &tensor,
                                     DeviceAddress target);

  /// `module` must outlive the device.
  virtual llvm::Expected<DeviceKernel> loadKernel(const KernelModule &module,
                                                  llvm::StringRef name) = 0;

  /// Runs `work` and waits for it, so that a fault is reported as its own.
  virtual llvm::Error run(const DeviceWork &work) = 0;

  /// Records `repeats` runs of `work` as one batch with no host in between, and
  /// gives the seconds that each of `samples` replays of it took on the device.
  virtual llvm::Expected<std::vector<double>>
  timeBatch(llvm::ArrayRef<DeviceWork> work, int64_t repeats,
            int64_t samples) = 0;
};

/// Fails with both figures if `kernel` needs more of `what` than `limit`.
llvm::Error checkLimit(llvm::StringRef kernel, int64_t needed,
                       const llvm::Twine &what, const DeviceInfo &device,
                       int64_t limit);

/// Puts the size and the device before the `reason` that an allocation failed.
llvm::Error describeFailedAllocation(uint64_t bytes, const DeviceInfo &device,
                                     llvm::Error reason);

/// Fails with both figures if `launch` asks for more than the device has, or
/// does not fit its kernel.
llvm::Error checkLimits(const DeviceLaunch &launch, const DeviceInfo &device);

/// One API. An empty `library` means the driver's usual names.
struct Launcher {
  llvm::StringLiteral api;
  llvm::Expected<std::vector<DeviceInfo>> (*listDevices)(
      llvm::StringRef library);
  llvm::Expected<std::unique_ptr<Device>> (*openDevice)(llvm::StringRef library,
                                                        unsigned ordinal);
};

llvm::ArrayRef<Launcher> getLaunchers();

/// Opens `cuda` or `cuda:1`.
llvm::Expected<std::unique_ptr<Device>> openDevice(llvm::StringRef name,
                                                   llvm::StringRef library);

} // namespace cg

#endif // CG_RUNTIME_DEVICE_H
