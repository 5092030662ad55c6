#include "Launchers.h"
#include "StreamDevice.h"

#include <hip/hip_runtime_api.h>

using namespace cg;
using namespace llvm;

#define CG_HIP_FUNCTIONS(X)                                                    \
  X(getErrorName, hipGetErrorName)                                             \
  X(initialize, hipInit)                                                       \
  X(allocate, hipMalloc)                                                       \
  X(beginCapture, hipStreamBeginCapture)                                       \
  X(copy, hipMemcpyDtoDAsync)                                                  \
  X(countDevices, hipGetDeviceCount)                                           \
  X(countNodes, hipGraphGetNodes)                                              \
  X(createBatch, hipGraphInstantiateWithFlags)                                 \
  X(createEvent, hipEventCreateWithFlags)                                      \
  X(createStream, hipStreamCreateWithFlags)                                    \
  X(describeKernel, hipFuncGetAttribute)                                       \
  X(destroyBatch, hipGraphExecDestroy)                                         \
  X(destroyEvent, hipEventDestroy)                                             \
  X(destroyGraph, hipGraphDestroy)                                             \
  X(destroyStream, hipStreamDestroy)                                           \
  X(download, hipMemcpyDtoH)                                                   \
  X(endCapture, hipStreamEndCapture)                                           \
  X(fill, hipMemsetD8)                                                         \
  X(findKernel, hipModuleGetFunction)                                          \
  X(getProperties, hipGetDeviceProperties)                                     \
  X(launch, hipModuleLaunchKernel)                                             \
  X(launchBatch, hipGraphLaunch)                                               \
  X(loadModule, hipModuleLoadData)                                             \
  X(recordEvent, hipEventRecord)                                               \
  X(release, hipFree)                                                          \
  X(setDevice, hipSetDevice)                                                   \
  X(synchronize, hipStreamSynchronize)                                         \
  X(timeEvents, hipEventElapsedTime)                                           \
  X(unloadModule, hipModuleUnload)                                             \
  X(upload, hipMemcpyHtoD)

namespace {
struct HipDriver : StreamDriver<HipDriver> {
  HipDriver() = default;

  using Pointer = hipDeviceptr_t;
  using Module = hipModule_t;
  using Function = hipFunction_t;
  using Stream = hipStream_t;
  using Event = hipEvent_t;
  using Graph = hipGraph_t;
  using Batch = hipGraphExec_t;

  static constexpr StringLiteral title = "HIP", api = "hip";
  static constexpr std::array<StringRef, 1> formats = {"hsaco"};
  static constexpr auto captureMode = hipStreamCaptureModeThreadLocal;
  static constexpr std::array kernelAttributes = {
      HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
      HIP_FUNC_ATTRIBUTE_NUM_REGS};

  Error resolve(StringRef path);
  std::string describeResult(hipError_t result) const {
    return getErrorName.pointer(result);
  }
  Expected<DeviceInfo> describe(int ordinal) const;
  Error enter(int ordinal) const { return call(setDevice, ordinal); }
  void leave() const {}
  Expected<hipModule_t> loadImage(const KernelImage &image,
                                  const DeviceInfo &device) const;
  /// A kernel has all of it without asking.
  Error allowSharedMemory(hipFunction_t, int64_t) const {
    return Error::success();
  }

  CG_HIP_FUNCTIONS(CG_DECLARE_DRIVER_FUNCTION)
};
} // namespace

Error HipDriver::resolve(StringRef path) {
  const char *root = std::getenv("ROCM_PATH");
  DriverLibrary library;
  CG_TRY(library.open(
      title, path,
      {"libamdhip64.so.7", "libamdhip64.so.6",
       std::string(root ? root : "/opt/rocm") + "/lib/libamdhip64.so",
       "libamdhip64.so.5", "libamdhip64.so"}));
  CG_HIP_FUNCTIONS(CG_RESOLVE_DRIVER_FUNCTION)
  return library.checkResolved();
}

Expected<DeviceInfo> HipDriver::describe(int ordinal) const {
  hipDeviceProp_t properties = {};
  CG_TRY(call(getProperties, &properties, ordinal));
  DeviceInfo info;
  info.name = properties.name;
  // Its settings follow, as in `gfx90a:sramecc+:xnack-`.
  info.arch = StringRef(properties.gcnArchName).split(':').first;
  info.memoryBytes = properties.totalGlobalMem;
  info.maxThreads = properties.maxThreadsPerBlock;
  llvm::copy(properties.maxThreadsDim, info.maxBlock.begin());
  llvm::copy(properties.maxGridSize, info.maxGrid.begin());
  // AMD's queues count threads, in 32 bits.
  info.maxGridThreads = UINT32_MAX;
  info.maxSharedBytes = properties.sharedMemPerBlock;
  return info;
}

Expected<hipModule_t> HipDriver::loadImage(const KernelImage &image,
                                           const DeviceInfo &device) const {
  if (image.arch != device.arch && !StringRef(image.arch).ends_with("-generic"))
    return failWith("a code object runs only on its own arch; compile with "
                    "arch={0}",
                    device.arch);
  hipModule_t module = nullptr;
  CG_TRY(call(loadModule, &module, image.data.data()));
  return module;
}

Launcher cg::getHipLauncher() { return StreamDevice<HipDriver>::getLauncher(); }
