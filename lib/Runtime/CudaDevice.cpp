#include "CudaDriver.h"
#include "Errors.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using namespace llvm;

namespace {
/// Kernels run on one stream. It is a blocking one, so that they are ordered
/// with the transfers on the default stream.
class CudaDevice final : public Device {
public:
  explicit CudaDevice(const CudaDriver &driver) : cuda(driver) {}
  ~CudaDevice() override;
  Error initialize(unsigned ordinal);

  const DeviceInfo &getInfo() const override { return info; }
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
  struct LoadedModule {
    CUmodule handle = nullptr;
    StringRef format;
  };

  Expected<CUmodule> loadImage(const KernelImage &image);
  Expected<LoadedModule> loadModule(const KernelModule &module);
  Error allowSharedMemory(const DeviceLaunch &launch);
  Error enqueue(const DeviceWork &work);
  Expected<CUgraph> capture(ArrayRef<DeviceWork> work, int64_t repeats);

  CudaDriver cuda;
  DeviceInfo info;
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  DenseSet<CUdeviceptr> allocations;
  DenseMap<const KernelModule *, LoadedModule> modules;
  DenseMap<CUfunction, int64_t> allowedSharedBytes;
};
} // namespace

static CUdeviceptr toPointer(DeviceAddress address) {
  return address.allocation + address.offset;
}

Error CudaDevice::initialize(unsigned ordinal) {
  int count = 0;
  CG_TRY(CG_CUDA_CALL(cuda, cuDeviceGetCount, &count));
  if (ordinal >= unsigned(count))
    return make_error<UnavailableError>(
        formatv("there is no device cuda:{0}; the driver finds {1}", ordinal,
                countOf(count, "device")));
  CG_TRY(CG_CUDA_CALL(cuda, cuDeviceGet, &device, ordinal));
  CG_TRY(cuda.describe(device).moveInto(info));
  CG_TRY(CG_CUDA_CALL(cuda, cuDevicePrimaryCtxRetain, &context, device));
  CG_TRY(CG_CUDA_CALL(cuda, cuCtxSetCurrent, context));
  return CG_CUDA_CALL(cuda, cuStreamCreate, &stream, CU_STREAM_DEFAULT);
}

// After a kernel's fault every call repeats that error, which has been
// reported.
CudaDevice::~CudaDevice() {
  for (CUdeviceptr pointer : allocations)
    cuda.cuMemFree(pointer);
  for (const LoadedModule &module : make_second_range(modules))
    cuda.cuModuleUnload(module.handle);
  if (stream)
    cuda.cuStreamDestroy(stream);
  if (context)
    cuda.cuDevicePrimaryCtxRelease(device);
}

Expected<DeviceAddress> CudaDevice::allocate(uint64_t bytes) {
  CUdeviceptr pointer = 0;
  // The driver refuses to allocate nothing.
  CG_TRY(inContext(
      formatv("cannot allocate {0:N} bytes on {1}", bytes, info.name),
      CG_CUDA_CALL(cuda, cuMemAlloc, &pointer, std::max<uint64_t>(bytes, 1))));
  allocations.insert(pointer);
  return DeviceAddress{pointer, 0};
}

Error CudaDevice::release(DeviceAddress address) {
  allocations.erase(address.allocation);
  return CG_CUDA_CALL(cuda, cuMemFree, address.allocation);
}

Error CudaDevice::upload(ArrayRef<uint8_t> source, DeviceAddress target) {
  if (source.empty())
    return Error::success();
  return CG_CUDA_CALL(cuda, cuMemcpyHtoD, toPointer(target), source.data(),
                      source.size());
}

Error CudaDevice::download(DeviceAddress source,
                           MutableArrayRef<uint8_t> target) {
  if (target.empty())
    return Error::success();
  return CG_CUDA_CALL(cuda, cuMemcpyDtoH, target.data(), toPointer(source),
                      target.size());
}

Error CudaDevice::fill(DeviceAddress target, uint8_t byte, uint64_t count) {
  if (count == 0)
    return Error::success();
  return CG_CUDA_CALL(cuda, cuMemsetD8, toPointer(target), byte, count);
}

Expected<CUmodule> CudaDevice::loadImage(const KernelImage &image) {
  char log[4096] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes it so.
  void *values[] = {log, reinterpret_cast<void *>(sizeof(log) - 1)};
  CUmodule module = nullptr;
  Error error =
      CG_CUDA_CALL(cuda, cuModuleLoadDataEx, &module, image.data.c_str(),
                   std::size(options), options, values);
  if (!error)
    return module;
  StringRef details = StringRef(log).trim();
  return failWith("{0} for {1}: {2}{3}{4}", image.format, image.arch,
                  toString(std::move(error)), details.empty() ? "" : ": ",
                  details);
}

/// A cubin fits one architecture; the driver can compile PTX for later ones.
Expected<CudaDevice::LoadedModule>
CudaDevice::loadModule(const KernelModule &module) {
  if (auto found = modules.find(&module); found != modules.end())
    return found->second;
  std::string attempts;
  for (StringRef format : {"cubin", "ptx"}) {
    for (const KernelImage &image : module.images) {
      if (image.format != format)
        continue;
      Expected<CUmodule> handle = loadImage(image);
      if (handle)
        return modules[&module] = {*handle, format};
      attempts += "\n  " + toString(handle.takeError());
    }
  }
  return failWith("cannot load module {0} on {1} ({2}){3}", module.name,
                  info.name, info.arch,
                  attempts.empty() ? ": it holds no cubin or PTX" : attempts);
}

Expected<DeviceKernel> CudaDevice::loadKernel(const KernelModule &module,
                                              StringRef name) {
  LoadedModule loaded;
  CG_TRY(loadModule(module).moveInto(loaded));
  DeviceKernel kernel;
  kernel.name = name;
  kernel.format = loaded.format;
  CUfunction function = nullptr;
  CG_TRY(inContext("kernel " + name,
                   CG_CUDA_CALL(cuda, cuModuleGetFunction, &function,
                                loaded.handle, kernel.name.c_str())));
  kernel.handle = function;
  const std::pair<CUfunction_attribute, int64_t &> attributes[] = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel.maxThreads},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.staticSharedBytes},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel.privateBytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, kernel.registers}};
  for (auto [attribute, field] : attributes) {
    int value = 0;
    CG_TRY(CG_CUDA_CALL(cuda, cuFuncGetAttribute, &value, attribute, function));
    field = value;
  }
  return kernel;
}

/// A kernel gets more than 48 KiB only by asking. The limit never drops, so
/// that earlier launches can be replayed.
Error CudaDevice::allowSharedMemory(const DeviceLaunch &launch) {
  auto *function = static_cast<CUfunction>(launch.kernel->handle);
  int64_t &allowed = allowedSharedBytes[function];
  if (launch.dynamicSharedBytes <= allowed)
    return Error::success();
  allowed = launch.dynamicSharedBytes;
  return CG_CUDA_CALL(cuda, cuFuncSetAttribute, function,
                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, allowed);
}

Error CudaDevice::enqueue(const DeviceWork &work) {
  if (const auto *copy = std::get_if<DeviceCopy>(&work))
    return CG_CUDA_CALL(cuda, cuMemcpyDtoDAsync, toPointer(copy->target),
                        toPointer(copy->source), copy->bytes, stream);

  const auto &launch = std::get<DeviceLaunch>(work);
  CG_TRY(allowSharedMemory(launch));
  // The driver reads as many bytes of each word as the kernel declares.
  SmallVector<uint64_t> words;
  for (const auto &parameter : launch.parameters) {
    const auto *address = std::get_if<DeviceAddress>(&parameter);
    words.push_back(address ? toPointer(*address)
                            : std::get<DeviceScalar>(parameter).bits);
  }
  SmallVector<void *> pointers(make_pointer_range(words));
  return CG_CUDA_CALL(
      cuda, cuLaunchKernel, static_cast<CUfunction>(launch.kernel->handle),
      launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
      launch.block[1], launch.block[2], launch.dynamicSharedBytes, stream,
      pointers.empty() ? nullptr : pointers.data(), nullptr);
}

Error CudaDevice::run(const DeviceWork &work) {
  CG_TRY(enqueue(work));
  return CG_CUDA_CALL(cuda, cuStreamSynchronize, stream);
}

Expected<CUgraph> CudaDevice::capture(ArrayRef<DeviceWork> work,
                                      int64_t repeats) {
  CG_TRY(CG_CUDA_CALL(cuda, cuStreamBeginCapture, stream,
                      CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  CUgraph graph = nullptr;
  for (int64_t i = 0; i < repeats; ++i) {
    for (const DeviceWork &item : work) {
      if (Error error = enqueue(item)) {
        if (cuda.cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS)
          cuda.cuGraphDestroy(graph);
        return error;
      }
    }
  }
  CG_TRY(CG_CUDA_CALL(cuda, cuStreamEndCapture, stream, &graph));
  return graph;
}

Expected<std::vector<double>> CudaDevice::timeBatch(ArrayRef<DeviceWork> work,
                                                    int64_t repeats,
                                                    int64_t samples) {
  CUgraph graph = nullptr;
  CUgraphExec batch = nullptr;
  std::vector<CUevent> events;
  scope_exit cleanUp([&] {
    for (CUevent event : events)
      cuda.cuEventDestroy(event);
    if (batch)
      cuda.cuGraphExecDestroy(batch);
    if (graph)
      cuda.cuGraphDestroy(graph);
  });
  CG_TRY(capture(work, repeats).moveInto(graph));
  CG_TRY(CG_CUDA_CALL(cuda, cuGraphInstantiateWithFlags, &batch, graph, 0));
  for (int64_t i = 0; i <= samples; ++i) {
    CUevent event = nullptr;
    CG_TRY(CG_CUDA_CALL(cuda, cuEventCreate, &event, CU_EVENT_DEFAULT));
    events.push_back(event);
  }

  // The replay before the first event warms up, and keeps the device busy while
  // the others are queued.
  for (CUevent event : events) {
    CG_TRY(CG_CUDA_CALL(cuda, cuGraphLaunch, batch, stream));
    CG_TRY(CG_CUDA_CALL(cuda, cuEventRecord, event, stream));
  }
  CG_TRY(CG_CUDA_CALL(cuda, cuStreamSynchronize, stream));
  std::vector<double> seconds;
  for (auto [start, end] : zip(events, drop_begin(events))) {
    float milliseconds = 0;
    CG_TRY(CG_CUDA_CALL(cuda, cuEventElapsedTime, &milliseconds, start, end));
    seconds.push_back(milliseconds / 1e3);
  }
  return seconds;
}

Expected<std::unique_ptr<Device>> cg::openCudaDevice(StringRef library,
                                                     unsigned ordinal) {
  Expected<CudaDriver> driver = CudaDriver::open(library);
  if (!driver)
    return driver.takeError();
  auto device = std::make_unique<CudaDevice>(*driver);
  CG_TRY(device->initialize(ordinal));
  return device;
}
