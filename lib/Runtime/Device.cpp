#include "Device.h"

#include "Errors.h"
#include "Launchers.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace llvm;

char UnavailableError::ID;

Error Device::writeTensorMap(const DeviceTensor &, DeviceAddress) {
  return failWith("{0} has no tensor maps", getInfo().name);
}

Error cg::checkLimit(StringRef kernel, int64_t needed, const Twine &what,
                     const DeviceInfo &device, int64_t limit) {
  if (needed >= 0 && needed <= limit)
    return Error::success();
  return failWith("kernel {0} needs {1:N} {2}, device {3} has {4:N}", kernel,
                  needed, what.str(), device.name, limit);
}

Error cg::describeFailedAllocation(uint64_t bytes, const DeviceInfo &device,
                                   Error reason) {
  return inContext(
      formatv("cannot allocate {0:N} bytes on {1}", bytes, device.name),
      std::move(reason));
}

static Error checkExtents(const DeviceLaunch &launch,
                          const DeviceInfo &device) {
  const DeviceKernel &kernel = *launch.kernel;
  for (auto [axis, name] : enumerate(StringRef("xyz"))) {
    if (launch.block[axis] < 1 || launch.grid[axis] < 0)
      return failWith("kernel {0} is launched with {1} workgroups of {2} "
                      "threads along {3}",
                      kernel.name, launch.grid[axis], launch.block[axis], name);
    CG_TRY(checkLimit(kernel.name, launch.block[axis],
                      "threads along " + Twine(name), device,
                      device.maxBlock[axis]));
    CG_TRY(checkLimit(kernel.name, launch.grid[axis],
                      "workgroups along " + Twine(name), device,
                      device.maxGrid[axis]));
    CG_TRY(checkLimit(kernel.name, launch.grid[axis] * launch.block[axis],
                      "threads of the grid along " + Twine(name), device,
                      device.maxGridThreads));
  }
  int64_t threads = product_of(launch.block);
  CG_TRY(checkLimit(kernel.name, threads, "threads in a workgroup", device,
                    device.maxThreads));
  if (threads > kernel.maxThreads)
    return failWith(
        "kernel {0} is launched with {1:N} threads in a workgroup; "
        "its bounds and its {2} registers allow {3:N} on device {4}",
        kernel.name, threads, kernel.registers.value_or(0), kernel.maxThreads,
        device.name);
  return Error::success();
}

static Error checkInterface(const DeviceLaunch &launch,
                            const FixedInterface &fixed) {
  StringRef name = launch.kernel->name;
  if (launch.block != fixed.block)
    return failWith(
        "kernel {0} is compiled for workgroups of {1:$[x]} threads, "
        "and launched with {2:$[x]}",
        name, iterator_range(fixed.block), iterator_range(launch.block));
  if (launch.dynamicSharedBytes)
    return failWith("kernel {0} cannot take dynamic shared memory", name);
  size_t buffers = launch.getAll<DeviceBuffer>().size();
  std::vector<DeviceScalar> scalars = launch.getAll<DeviceScalar>();
  if (buffers < fixed.buffers || scalars.size() < fixed.scalarBytes.size())
    return failWith("kernel {0} takes {1} and {2}, and is given {3} and {4}",
                    name, countOf(fixed.buffers, "buffer"),
                    countOf(fixed.scalarBytes.size(), "scalar"), buffers,
                    scalars.size());
  for (auto [index, bytes] : enumerate(fixed.scalarBytes))
    if (scalars[index].bytes > bytes && !isIntN(bytes * 8, scalars[index].bits))
      return failWith("kernel {0} takes its scalar {1} in {2} bits, and {3:N} "
                      "does not fit",
                      name, index, bytes * 8, scalars[index].bits);
  return Error::success();
}

Error cg::checkLimits(const DeviceLaunch &launch, const DeviceInfo &device) {
  const DeviceKernel &kernel = *launch.kernel;
  CG_TRY(checkExtents(launch, device));
  if (kernel.fixedInterface)
    CG_TRY(checkInterface(launch, *kernel.fixedInterface));
  for (auto [index, buffer] : enumerate(launch.getAll<DeviceBuffer>()))
    CG_TRY(checkLimit(kernel.name, buffer.bytes,
                      "bytes of range for buffer " + Twine(index), device,
                      device.maxBufferBytes));
  int64_t shared = launch.dynamicSharedBytes;
  if (shared >= 0 && shared <= INT64_MAX - kernel.staticSharedBytes)
    shared += kernel.staticSharedBytes;
  return checkLimit(kernel.name, shared, "bytes of shared memory", device,
                    device.maxSharedBytes);
}

ArrayRef<Launcher> cg::getLaunchers() {
  // Vulkan precedes HIP, which would load the system's libstdc++ before a
  // lavapipe that needs a newer one.
  static const Launcher launchers[] = {getCudaLauncher(), getVulkanLauncher(),
                                       getHipLauncher()};
  return launchers;
}

Expected<std::unique_ptr<Device>> cg::openDevice(StringRef name,
                                                 StringRef library) {
  auto [api, number] = name.split(':');
  unsigned ordinal = 0;
  if (!name.contains(':') || !number.getAsInteger(10, ordinal))
    for (const Launcher &launcher : getLaunchers())
      if (launcher.api == api)
        return launcher.openDevice(library, ordinal);
  return failWith("unknown device '{0}'; write cuda, hip or vulkan, and :N for "
                  "a device other than the first",
                  name);
}
