#include "CudaDriver.h"

#include "Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>

using namespace cg;
using namespace llvm;

static Error cudaUnavailable(const Twine &reason) {
  return make_error<UnavailableError>(
      ("CUDA is not available: " + reason).str());
}

static Expected<void *> openCudaLibrary(StringRef library) {
  std::vector<std::string> names = {"libcuda.so.1", "libcuda.so"}, attempts;
  if (!library.empty())
    names = {library.str()};
  for (const std::string &name : names) {
    if (void *handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))
      return handle;
    attempts.emplace_back(dlerror());
  }
  return cudaUnavailable("cannot load the driver (" + join(attempts, "; ") +
                         ")");
}

static void *findCudaSymbol(void *handle, const char *name) {
  void *symbol = dlsym(handle, name);
  // Drivers before 12.8 have only the first version, of the same type.
  if (!symbol && StringRef(name) == "cuEventElapsedTime_v2")
    return dlsym(handle, "cuEventElapsedTime");
  return symbol;
}

Expected<CudaDriver> CudaDriver::open(StringRef library) {
  Expected<void *> handle = openCudaLibrary(library);
  if (!handle)
    return handle.takeError();
  CudaDriver driver;
  StringRef missing;
  auto resolve = [&]<typename Function>(Function &field, const char *name) {
    field = reinterpret_cast<Function>(findCudaSymbol(*handle, name));
    if (!field && missing.empty())
      missing = name;
  };
#define CG_QUOTE(function) #function
#define CG_RESOLVE(function) resolve(driver.function, CG_QUOTE(function));
  CG_CUDA_FUNCTIONS(CG_RESOLVE)
#undef CG_RESOLVE
#undef CG_QUOTE
  if (!missing.empty()) {
    dlclose(*handle);
    return cudaUnavailable("the driver lacks " + missing);
  }
  // From here on the driver has threads of its own, so it is never closed.
  if (Error error = CG_CUDA_CALL(driver, cuInit, 0))
    return cudaUnavailable(toString(std::move(error)));
  return driver;
}

Error CudaDriver::check(CUresult result, StringRef function) const {
  if (result == CUDA_SUCCESS)
    return Error::success();
  const char *name = nullptr, *text = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      cuGetErrorString(result, &text) != CUDA_SUCCESS)
    return failWith("{0} failed with code {1}", function, int(result));
  return failWith("{0} failed with {1} ({2})", function, name, text);
}

Expected<DeviceInfo> CudaDriver::describe(CUdevice device) const {
  char name[256] = {};
  size_t memoryBytes = 0;
  CG_TRY(CG_CUDA_CALL(*this, cuDeviceGetName, name, sizeof(name) - 1, device));
  CG_TRY(CG_CUDA_CALL(*this, cuDeviceTotalMem, &memoryBytes, device));
  DeviceInfo info;
  int64_t major = 0, minor = 0;
  const std::pair<CUdevice_attribute, int64_t &> attributes[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, minor},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, info.maxThreads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, info.maxBlock[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, info.maxBlock[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, info.maxBlock[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, info.maxGrid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, info.maxGrid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, info.maxGrid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
       info.maxSharedBytes}};
  for (auto [attribute, field] : attributes) {
    int value = 0;
    CG_TRY(
        CG_CUDA_CALL(*this, cuDeviceGetAttribute, &value, attribute, device));
    field = value;
  }
  info.name = name;
  info.arch = formatv("sm_{0}{1}", major, minor);
  info.memoryBytes = memoryBytes;
  return info;
}

Expected<std::vector<DeviceInfo>> cg::listCudaDevices(StringRef library) {
  Expected<CudaDriver> driver = CudaDriver::open(library);
  if (!driver)
    return driver.takeError();
  int count = 0;
  CG_TRY(CG_CUDA_CALL(*driver, cuDeviceGetCount, &count));
  if (count == 0)
    return cudaUnavailable("the driver finds no device");
  std::vector<DeviceInfo> devices(count);
  for (auto [ordinal, info] : enumerate(devices)) {
    CUdevice device = 0;
    CG_TRY(CG_CUDA_CALL(*driver, cuDeviceGet, &device, ordinal));
    CG_TRY(driver->describe(device).moveInto(info));
  }
  return devices;
}
