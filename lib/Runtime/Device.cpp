#include "cg/Runtime/Device.h"

#include "CudaDriver.h"
#include "Errors.h"

using namespace cg;
using namespace llvm;

char UnavailableError::ID;

void UnavailableError::log(raw_ostream &os) const { os << reason; }

std::error_code UnavailableError::convertToErrorCode() const {
  return std::make_error_code(std::errc::no_such_device);
}

Device::~Device() = default;

Error cg::checkLimits(const DeviceLaunch &launch, const DeviceInfo &device) {
  const DeviceKernel &kernel = *launch.kernel;
  auto exceeds = [&](int64_t needed, const Twine &what, int64_t limit) {
    return failWith("kernel {0} needs {1:N} {2}, device {3} has {4:N}",
                    kernel.name, needed, what.str(), device.name, limit);
  };
  for (auto [axis, name] : enumerate(StringRef("xyz"))) {
    if (launch.block[axis] < 1 || launch.grid[axis] < 0)
      return failWith("kernel {0} is launched with {1} workgroups of {2} "
                      "threads along {3}",
                      kernel.name, launch.grid[axis], launch.block[axis], name);
    if (launch.block[axis] > device.maxBlock[axis])
      return exceeds(launch.block[axis], "threads along " + Twine(name),
                     device.maxBlock[axis]);
    if (launch.grid[axis] > device.maxGrid[axis])
      return exceeds(launch.grid[axis], "workgroups along " + Twine(name),
                     device.maxGrid[axis]);
  }
  int64_t threads = product_of(launch.block);
  if (threads > device.maxThreads)
    return exceeds(threads, "threads in a workgroup", device.maxThreads);
  if (threads > kernel.maxThreads)
    return failWith(
        "kernel {0} is launched with {1:N} threads in a workgroup; "
        "its bounds and its {2} registers allow {3:N} on device {4}",
        kernel.name, threads, kernel.registers, kernel.maxThreads, device.name);
  int64_t shared = kernel.staticSharedBytes + launch.dynamicSharedBytes;
  if (launch.dynamicSharedBytes < 0 || shared > device.maxSharedBytes)
    return exceeds(shared, "bytes of shared memory", device.maxSharedBytes);
  return Error::success();
}

ArrayRef<Launcher> cg::getLaunchers() {
  static constexpr Launcher launchers[] = {
      {"cuda", listCudaDevices, openCudaDevice}};
  return launchers;
}

Expected<std::unique_ptr<Device>> cg::openDevice(StringRef name,
                                                 StringRef library) {
  auto [api, number] = name.split(':');
  unsigned ordinal = 0;
  if (!is_contained({"cuda", "hip", "vulkan"}, api) ||
      (name.contains(':') && number.getAsInteger(10, ordinal)))
    return failWith("unknown device '{0}'; write cuda, hip or vulkan, and :N "
                    "for a device other than the first",
                    name);
  for (const Launcher &launcher : getLaunchers())
    if (launcher.api == api)
      return launcher.openDevice(library, ordinal);
  return make_error<UnavailableError>("this build has no launcher for " +
                                      api.str());
}
