#include "Launchers.h"
#include "StreamDevice.h"

#include <cuda.h>

using namespace cg;
using namespace llvm;

#define CG_CUDA_FUNCTIONS(X)                                                   \
  X(getErrorName, cuGetErrorName)                                              \
  X(getErrorText, cuGetErrorString)                                            \
  X(initialize, cuInit)                                                        \
  X(allocate, cuMemAlloc)                                                      \
  X(beginCapture, cuStreamBeginCapture)                                        \
  X(copy, cuMemcpyDtoDAsync)                                                   \
  X(countDevices, cuDeviceGetCount)                                            \
  X(createBatch, cuGraphInstantiateWithFlags)                                  \
  X(createEvent, cuEventCreate)                                                \
  X(createStream, cuStreamCreate)                                              \
  X(describeKernel, cuFuncGetAttribute)                                        \
  X(destroyBatch, cuGraphExecDestroy)                                          \
  X(destroyEvent, cuEventDestroy)                                              \
  X(destroyGraph, cuGraphDestroy)                                              \
  X(destroyStream, cuStreamDestroy)                                            \
  X(download, cuMemcpyDtoH)                                                    \
  X(endCapture, cuStreamEndCapture)                                            \
  X(fill, cuMemsetD8)                                                          \
  X(findKernel, cuModuleGetFunction)                                           \
  X(getAttribute, cuDeviceGetAttribute)                                        \
  X(getDevice, cuDeviceGet)                                                    \
  X(getMemory, cuDeviceTotalMem)                                               \
  X(getName, cuDeviceGetName)                                                  \
  X(launch, cuLaunchKernel)                                                    \
  X(launchBatch, cuGraphLaunch)                                                \
  X(loadModule, cuModuleLoadDataEx)                                            \
  X(recordEvent, cuEventRecord)                                                \
  X(release, cuMemFree)                                                        \
  X(releaseContext, cuDevicePrimaryCtxRelease)                                 \
  X(retainContext, cuDevicePrimaryCtxRetain)                                   \
  X(setContext, cuCtxSetCurrent)                                               \
  X(setKernelAttribute, cuFuncSetAttribute)                                    \
  X(synchronize, cuStreamSynchronize)                                          \
  X(timeEvents, cuEventElapsedTime)                                            \
  X(unloadModule, cuModuleUnload)                                              \
  X(upload, cuMemcpyHtoD)

namespace {
struct CudaDriver : StreamDriver<CudaDriver> {
  CudaDriver() = default;

  using Pointer = CUdeviceptr;
  using Module = CUmodule;
  using Function = CUfunction;
  using Stream = CUstream;
  using Event = CUevent;
  using Graph = CUgraph;
  using Batch = CUgraphExec;

  static constexpr StringLiteral title = "CUDA", api = "cuda";
  /// A cubin fits one architecture; the driver can compile PTX for later ones.
  static constexpr std::array<StringRef, 2> formats = {"cubin", "ptx"};
  static constexpr auto captureMode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
  static constexpr std::array kernelAttributes = {
      CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
      CU_FUNC_ATTRIBUTE_NUM_REGS};

  Error resolve(StringRef path);
  std::string describeResult(CUresult result) const;
  Expected<DeviceInfo> describe(int ordinal) const;
  Error enter(int ordinal);
  void leave() const;
  Expected<CUmodule> loadImage(const KernelImage &image,
                               const DeviceInfo &) const;
  Error allowSharedMemory(CUfunction function, int64_t bytes);
  Error encodeTensorMap(const DeviceTensor &tensor, CUdeviceptr start,
                        MutableArrayRef<uint8_t> bytes) const;
  Error launchClusters(const DeviceLaunch &launch, CUstream stream,
                       MutableArrayRef<void *> parameters) const;

  CG_CUDA_FUNCTIONS(CG_DECLARE_DRIVER_FUNCTION)
  /// Drivers before CUDA 12 lack these.
  CG_DECLARE_DRIVER_FUNCTION(launchWith, cuLaunchKernelEx)
  CG_DECLARE_DRIVER_FUNCTION(encodeTiled, cuTensorMapEncodeTiled)
  CUdevice current = 0;
  CUcontext context = nullptr;
  std::map<CUfunction, int64_t> allowedSharedBytes;
};
} // namespace

Error CudaDriver::resolve(StringRef path) {
  DriverLibrary library;
  CG_TRY(library.open(title, path, {"libcuda.so.1", "libcuda.so"}));
  // Drivers before 12.8 have only the first version, of the same type.
  timeEvents.symbols.push_back(timeEvents.name);
  CG_CUDA_FUNCTIONS(CG_RESOLVE_DRIVER_FUNCTION)
  CG_TRY(library.checkResolved());
  library.resolve(launchWith.pointer, launchWith.symbols);
  library.resolve(encodeTiled.pointer, encodeTiled.symbols);
  return Error::success();
}

std::string CudaDriver::describeResult(CUresult result) const {
  const char *name = nullptr, *text = nullptr;
  if (getErrorName.pointer(result, &name) != CUDA_SUCCESS ||
      getErrorText.pointer(result, &text) != CUDA_SUCCESS)
    return formatv("code {0}", int(result));
  return formatv("{0} ({1})", name, text);
}

Expected<DeviceInfo> CudaDriver::describe(int ordinal) const {
  CUdevice device = 0;
  char name[256] = {};
  size_t memoryBytes = 0;
  CG_TRY(call(getDevice, &device, ordinal));
  CG_TRY(call(getName, name, sizeof(name) - 1, device));
  CG_TRY(call(getMemory, &memoryBytes, device));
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
    CG_TRY(call(getAttribute, &value, attribute, device));
    field = value;
  }
  info.name = name;
  info.arch = formatv("sm_{0}{1}", major, minor);
  info.memoryBytes = memoryBytes;
  return info;
}

Error CudaDriver::enter(int ordinal) {
  CG_TRY(call(getDevice, &current, ordinal));
  CG_TRY(call(retainContext, &context, current));
  return call(setContext, context);
}

void CudaDriver::leave() const {
  if (context)
    callUnchecked(releaseContext, current);
}

Expected<CUmodule> CudaDriver::loadImage(const KernelImage &image,
                                         const DeviceInfo &) const {
  char log[4096] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes it so.
  void *values[] = {log, reinterpret_cast<void *>(sizeof(log) - 1)};
  CUmodule module = nullptr;
  Error error = call(loadModule, &module, image.data.c_str(),
                     std::size(options), options, values);
  if (!error)
    return module;
  StringRef details = StringRef(log).trim();
  return failWith("{0}{1}{2}", toString(std::move(error)),
                  details.empty() ? "" : ": ", details);
}

/// A kernel gets more than 48 KiB only by asking. The limit never drops, so
/// that earlier launches can be replayed.
Error CudaDriver::allowSharedMemory(CUfunction function, int64_t bytes) {
  int64_t &allowed = allowedSharedBytes[function];
  if (bytes <= allowed)
    return Error::success();
  allowed = bytes;
  return call(setKernelAttribute, function,
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, allowed);
}

Error CudaDriver::launchClusters(const DeviceLaunch &launch, CUstream stream,
                                 MutableArrayRef<void *> parameters) const {
  if (!launchWith.pointer)
    return failWith("the driver has no {0}", launchWith.name);
  CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  auto &[x, y, z] = cluster.value.clusterDim;
  CUlaunchConfig config = {};
  std::tie(x, y, z) = std::tuple_cat(*launch.cluster);
  std::tie(config.gridDimX, config.gridDimY, config.gridDimZ, config.blockDimX,
           config.blockDimY, config.blockDimZ) =
      std::tuple_cat(launch.grid, launch.block);
  config.sharedMemBytes = launch.dynamicSharedBytes;
  config.hStream = stream;
  config.attrs = &cluster;
  config.numAttrs = 1;
  return call(launchWith, &config,
              static_cast<CUfunction>(launch.kernel->handle),
              parameters.empty() ? nullptr : parameters.data(), nullptr);
}

/// Only a NaN depends on more than the size of an element.
static CUtensorMapDataType getTensorDataType(const DeviceTensor &tensor) {
  unsigned bits = tensor.element.getStorageBits();
  if (tensor.fillsNan && bits >= 16)
    return bits == 64                       ? CU_TENSOR_MAP_DATA_TYPE_FLOAT64
           : bits == 32                     ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32
           : tensor.element.str() == "bf16" ? CU_TENSOR_MAP_DATA_TYPE_BFLOAT16
                                            : CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  return bits == 64   ? CU_TENSOR_MAP_DATA_TYPE_UINT64
         : bits == 32 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
         : bits == 16 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                      : CU_TENSOR_MAP_DATA_TYPE_UINT8;
}

static CUtensorMapSwizzle getSwizzle(int64_t bytes) {
  return bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
         : bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
         : bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                       : CU_TENSOR_MAP_SWIZZLE_NONE;
}

Error CudaDriver::encodeTensorMap(const DeviceTensor &tensor, CUdeviceptr start,
                                  MutableArrayRef<uint8_t> bytes) const {
  if (!encodeTiled.pointer)
    return failWith("the driver has no {0}", encodeTiled.name);
  // The driver lists dimensions from the last, and leaves out its stride.
  SmallVector<cuuint64_t> sizes(reverse(tensor.sizes)), strides;
  SmallVector<cuuint32_t> box(reverse(tensor.box)),
      steps(reverse(tensor.steps));
  // Its box is the extent that the steps pass over.
  for (auto [size, step] : zip_equal(box, steps))
    size *= step;
  for (int64_t stride : reverse(tensor.strides.drop_back()))
    strides.push_back(stride * tensor.element.getStorageBytes(1));
  CUtensorMap map;
  CG_TRY(
      call(encodeTiled, &map, getTensorDataType(tensor), sizes.size(),
           bit_cast<void *>(start), sizes.data(), strides.data(), box.data(),
           steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
           getSwizzle(tensor.swizzleBytes), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
           tensor.fillsNan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                           : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  static_assert(sizeof(map) == tensorMapBytes);
  std::memcpy(bytes.data(), &map, sizeof(map));
  return Error::success();
}

Launcher cg::getCudaLauncher() {
  return StreamDevice<CudaDriver>::getLauncher();
}
