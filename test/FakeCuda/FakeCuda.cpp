// A test double of the CUDA driver. Device memory is host memory, and kernels
// are the few below, known by name. It refuses what a real driver would.
//
// FAKE_CUDA_FAIL=NAME makes that function fail, FAKE_CUDA_LOG=1 prints
// allocations and launches, and FAKE_CUDA_DEVICES sets the count of devices.
// With FAKE_CUDA_HANG=1, no kernel ever ends.

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unistd.h>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): the
// names and the pointer type are the driver's.

struct CUfunc_st {
  std::string name;
  int maxDynamicShared = 48 * 1024;
};
struct CUmod_st {
  std::string image;
  std::map<std::string, CUfunc_st> functions;
};
struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUevent_st {
  double recordedAt = -1;
};
struct CUstream_st {};
struct CUctx_st {};

namespace {
constexpr int sharedOptIn = 101376;
constexpr int staticShared = 16;
/// What a kernel and the launch of a graph take, in milliseconds.
constexpr double kernelTime = 0.002, graphTime = 0.01;

struct State {
  ~State() {
    if (liveObjects)
      std::fprintf(stderr, "fake-cuda: %d objects leaked\n", liveObjects);
  }

  bool initialized = false;
  CUcontext current = nullptr;
  CUgraph capture = nullptr;
  CUresult fault = CUDA_SUCCESS;
  double clock = 0;
  int liveObjects = 0;
  std::map<CUdeviceptr, size_t> allocations;
} state;

enum Needs { Nothing, Init, Context, NoCapture };

CUresult enter(std::string_view function, Needs needs) {
  const char *failing = std::getenv("FAKE_CUDA_FAIL");
  if (failing && function.substr(0, function.find('_')) == failing)
    return CUDA_ERROR_UNKNOWN;
  if (needs >= Init && !state.initialized)
    return CUDA_ERROR_NOT_INITIALIZED;
  if (needs >= Context && !state.current)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (needs >= NoCapture && state.capture)
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return CUDA_SUCCESS;
}

#define REQUIRE(condition, error)                                              \
  if (!(condition))                                                            \
  return error
#define ENTER(needs)                                                           \
  if (CUresult result = enter(__func__, needs))                                \
  return result

bool logging() { return std::getenv("FAKE_CUDA_LOG"); }

bool isAllocated(CUdeviceptr pointer, size_t bytes) {
  auto after = state.allocations.upper_bound(pointer);
  return after != state.allocations.begin() &&
         pointer + bytes <= std::prev(after)->first + std::prev(after)->second;
}

template <typename T>
CUresult create(T **handle, T value = {}) {
  *handle = new T(std::move(value));
  ++state.liveObjects;
  return CUDA_SUCCESS;
}

template <typename T>
CUresult destroy(T *handle) {
  delete handle;
  --state.liveObjects;
  return CUDA_SUCCESS;
}

CUresult submit(CUstream stream, const std::function<void()> &work) {
  REQUIRE(stream || !state.capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (state.capture)
    state.capture->nodes.push_back(work);
  else
    work();
  return CUDA_SUCCESS;
}

template <typename T>
T getParameter(void **parameters, int index) {
  T value;
  std::memcpy(&value, parameters[index], sizeof(T));
  return value;
}

/// `scale(source, target, i64 count, f32 factor)`; any other kernel is idle,
/// for a time that grows with its grid.
std::function<void()> bindKernel(const std::string &name, void **parameters,
                                 unsigned gridX) {
  if (name != "scale")
    return [=] { state.clock += kernelTime * gridX; };
  auto source = getParameter<CUdeviceptr>(parameters, 0);
  auto target = getParameter<CUdeviceptr>(parameters, 1);
  auto count = getParameter<int64_t>(parameters, 2);
  auto factor = getParameter<float>(parameters, 3);
  if (logging())
    std::fprintf(stderr, "  low address bits %llu %llu\n", source % 256,
                 target % 256);
  return [=] {
    state.clock += kernelTime;
    if (!isAllocated(source, count * 4) || !isAllocated(target, count * 4))
      state.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    for (int64_t i = 0; i < count && !state.fault; ++i)
      reinterpret_cast<float *>(target)[i] =
          reinterpret_cast<float *>(source)[i] * factor;
  };
}
} // namespace

CUresult cuGetErrorName(CUresult error, const char **name) {
  static const std::map<CUresult, const char *> names = {
      {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {CUDA_ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX"},
      {CUDA_ERROR_NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
      {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
      {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
      {CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN"}};
  REQUIRE(names.contains(error), CUDA_ERROR_INVALID_VALUE);
  *name = names.at(error);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char **text) {
  *text = "fake";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(Nothing);
  const char *devices = std::getenv("FAKE_CUDA_DEVICES");
  *count = devices ? int(std::strtol(devices, nullptr, 10)) : 1;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  ENTER(Nothing);
  int count = 1;
  cuDeviceGetCount(&count);
  state.initialized = count > 0;
  return count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(Init);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER(Init);
  std::snprintf(name, size, "Fake GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) {
  ENTER(Init);
  *bytes = 1 << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice) {
  ENTER(Init);
  static const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 6},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, sharedOptIn}};
  REQUIRE(values.contains(attribute), CUDA_ERROR_INVALID_VALUE);
  *value = values.at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
  ENTER(Init);
  static CUctx_st primary;
  *context = &primary;
  ++state.liveObjects;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  ENTER(Init);
  state.current = nullptr;
  --state.liveObjects;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER(Init);
  state.current = context;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  ENTER(NoCapture);
  REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(bytes <= 1 << 30, CUDA_ERROR_OUT_OF_MEMORY);
  if (logging())
    std::fprintf(stderr, "allocate %zu\n", bytes);
  *pointer = CUdeviceptr(std::aligned_alloc(256, (bytes / 256 + 1) * 256));
  state.allocations[*pointer] = bytes;
  ++state.liveObjects;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr pointer) {
  ENTER(NoCapture);
  REQUIRE(state.allocations.erase(pointer), CUDA_ERROR_INVALID_VALUE);
  std::free(reinterpret_cast<void *>(pointer));
  --state.liveObjects;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr target, const void *source, size_t bytes) {
  ENTER(NoCapture);
  REQUIRE(isAllocated(target, bytes), CUDA_ERROR_INVALID_VALUE);
  std::memcpy(reinterpret_cast<void *>(target), source, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *target, CUdeviceptr source, size_t bytes) {
  ENTER(NoCapture);
  REQUIRE(isAllocated(source, bytes), CUDA_ERROR_INVALID_VALUE);
  std::memcpy(target, reinterpret_cast<void *>(source), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8(CUdeviceptr target, unsigned char byte, size_t count) {
  ENTER(NoCapture);
  REQUIRE(isAllocated(target, count), CUDA_ERROR_INVALID_VALUE);
  std::memset(reinterpret_cast<void *>(target), byte, count);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes,
                           CUstream stream) {
  ENTER(Context);
  REQUIRE(isAllocated(target, bytes) && isAllocated(source, bytes),
          CUDA_ERROR_INVALID_VALUE);
  return submit(stream, [=] {
    std::memmove(reinterpret_cast<void *>(target),
                 reinterpret_cast<void *>(source), bytes);
  });
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  ENTER(NoCapture);
  std::string text = static_cast<const char *>(image);
  REQUIRE(!text.starts_with("cubin for another GPU"),
          CUDA_ERROR_NO_BINARY_FOR_GPU);
  if (text.find("bad instruction") == std::string::npos)
    return create(module, {text, {}});
  std::map<CUjit_option, void *> given;
  for (unsigned i = 0; i < count; ++i)
    given[options[i]] = values[i];
  std::snprintf(static_cast<char *>(given[CU_JIT_ERROR_LOG_BUFFER]),
                size_t(given[CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]),
                "line 1: bad instruction\n");
  return CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  ENTER(Context);
  *function = &module->functions[name];
  (*function)->name = name;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute,
                            CUfunction) {
  ENTER(Context);
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 512
           : attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES   ? staticShared
           : attribute == CU_FUNC_ATTRIBUTE_NUM_REGS            ? 128
                                                                : 0;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value) {
  ENTER(Context);
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
              value + staticShared <= sharedOptIn,
          CUDA_ERROR_INVALID_VALUE);
  function->maxDynamicShared = value;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned shared, CUstream stream,
                        void **parameters, void **extra) {
  ENTER(Context);
  REQUIRE(gridX && gridY && gridZ && !extra &&
              int(shared) <= function->maxDynamicShared,
          CUDA_ERROR_INVALID_VALUE);
  if (logging())
    std::fprintf(stderr, "launch %s grid %u,%u,%u block %u,%u,%u shared %u\n",
                 function->name.c_str(), gridX, gridY, gridZ, blockX, blockY,
                 blockZ, shared);
  return submit(stream, bindKernel(function->name, parameters, gridX));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  ENTER(Context);
  REQUIRE(config->numAttrs == 1 &&
              config->attrs->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
          CUDA_ERROR_INVALID_VALUE);
  auto [x, y, z] = config->attrs->value.clusterDim;
  REQUIRE(config->gridDimX % x == 0 && config->gridDimY % y == 0 &&
              config->gridDimZ % z == 0,
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  if (logging())
    std::fprintf(stderr, "cluster %u,%u,%u\n", x, y, z);
  return cuLaunchKernel(function, config->gridDimX, config->gridDimY,
                        config->gridDimZ, config->blockDimX, config->blockDimY,
                        config->blockDimZ, config->sharedMemBytes,
                        config->hStream, parameters, extra);
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *start,
    const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill) {
  ENTER(Context);
  auto address = reinterpret_cast<CUdeviceptr>(start);
  REQUIRE(rank >= 1 && rank <= 5 && address % 16 == 0 &&
              isAllocated(address, 1) &&
              reinterpret_cast<uintptr_t>(map) % 64 == 0,
          CUDA_ERROR_INVALID_VALUE);
  for (cuuint32_t dim = 0; dim < rank; ++dim) {
    cuuint64_t stride = dim ? strides[dim - 1] : 0;
    REQUIRE(sizes[dim] && stride % 16 == 0 && box[dim] >= 1 &&
                box[dim] <= 256 && steps[dim] >= 1 && steps[dim] <= 8,
            CUDA_ERROR_INVALID_VALUE);
    if (logging())
      std::fprintf(stderr, "map size %lu stride %lu box %u step %u\n",
                   sizes[dim], stride, box[dim], steps[dim]);
  }
  if (logging())
    std::fprintf(stderr, "map type %d swizzle %d fill %d\n", type, swizzle,
                 fill);
  *map = {};
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  ENTER(Context);
  return create(stream);
}

CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }

CUresult cuStreamSynchronize(CUstream) {
  ENTER(NoCapture);
  while (std::getenv("FAKE_CUDA_HANG"))
    pause();
  return state.fault;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  ENTER(NoCapture);
  REQUIRE(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  state.capture = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream, CUgraph *graph) {
  REQUIRE(state.capture, CUDA_ERROR_ILLEGAL_STATE);
  CUgraph_st captured = *state.capture;
  delete state.capture;
  state.capture = nullptr;
  ENTER(Context);
  return create(graph, captured);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  REQUIRE(!nodes, CUDA_ERROR_NOT_SUPPORTED);
  *count = graph->nodes.size();
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }

CUresult cuGraphInstantiateWithFlags(CUgraphExec *batch, CUgraph graph,
                                     unsigned long long) {
  ENTER(NoCapture);
  return create(batch, {*graph});
}

CUresult cuGraphExecDestroy(CUgraphExec batch) { return destroy(batch); }

CUresult cuGraphLaunch(CUgraphExec batch, CUstream) {
  ENTER(NoCapture);
  state.clock += graphTime;
  for (const auto &node : batch->nodes)
    node();
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned) {
  ENTER(Context);
  return create(event);
}

CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream) {
  ENTER(NoCapture);
  event->recordedAt = state.clock;
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER(Context);
  REQUIRE(start->recordedAt >= 0 && end->recordedAt >= 0,
          CUDA_ERROR_INVALID_HANDLE);
  *milliseconds = end->recordedAt - start->recordedAt;
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
