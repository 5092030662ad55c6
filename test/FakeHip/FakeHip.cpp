// A test double of HIP for a gfx942, on top of that of CUDA, whose variables
// apply. FAKE_HIP_FAIL=NAME makes that function fail. With FAKE_HIP_5_2=1, a
// capture leaves out the kernels of modules, as that version does.

#include <cuda.h>
#include <elf.h>
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.

static std::map<hipModule_t, std::string> codeObjects;
static bool dropsKernels = false;

/// The result of `function`, if the call that it stands for gave `result`.
static hipError_t answer(std::string_view function, CUresult result) {
  const char *failing = std::getenv("FAKE_HIP_FAIL");
  if (failing && function.starts_with(failing))
    return hipErrorUnknown;
  // The two number their errors alike.
  return hipError_t(result);
}

#define FORWARD(call) return answer(__func__, call)

template <typename To, typename From>
static To as(From handle) {
  return reinterpret_cast<To>(handle);
}

const char *hipGetErrorName(hipError_t error) {
  static const std::map<hipError_t, const char *> names = {
      {hipErrorIllegalAddress, "hipErrorIllegalAddress"},
      {hipErrorNoBinaryForGpu, "hipErrorNoBinaryForGpu"},
      {hipErrorNoDevice, "hipErrorNoDevice"},
      {hipErrorNotFound, "hipErrorNotFound"},
      {hipErrorUnknown, "hipErrorUnknown"}};
  return names.contains(error) ? names.at(error) : "another error";
}

hipError_t hipInit(unsigned flags) { FORWARD(cuInit(flags)); }

hipError_t hipGetDeviceCount(int *count) { FORWARD(cuDeviceGetCount(count)); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  std::strcpy(properties->gcnArchName, "gfx942:sramecc+:xnack-");
  properties->totalGlobalMem = 1 << 30;
  properties->sharedMemPerBlock = 64 * 1024;
  properties->maxThreadsPerBlock = 1024;
  for (int axis = 0; axis < 3; ++axis) {
    properties->maxThreadsDim[axis] = 1024;
    properties->maxGridSize[axis] = axis ? 65536 : 2147483647;
  }
  FORWARD(cuDeviceGetName(properties->name, sizeof(properties->name), device));
}

hipError_t hipSetDevice(int) {
  static char context;
  FORWARD(cuCtxSetCurrent(as<CUcontext>(&context)));
}

hipError_t hipMalloc(void **pointer, size_t bytes) {
  FORWARD(cuMemAlloc(as<CUdeviceptr *>(pointer), bytes));
}

hipError_t hipFree(void *pointer) {
  FORWARD(cuMemFree(as<CUdeviceptr>(pointer)));
}

// The source is `const` in some versions of the header.
template <typename Target, typename Source>
Source getSourceType(hipError_t (*)(Target, Source, size_t));
using HostSource = decltype(getSourceType(hipMemcpyHtoD));

hipError_t hipMemcpyHtoD(hipDeviceptr_t target, HostSource source,
                         size_t bytes) {
  FORWARD(cuMemcpyHtoD(as<CUdeviceptr>(target), source, bytes));
}

hipError_t hipMemcpyDtoH(void *target, hipDeviceptr_t source, size_t bytes) {
  FORWARD(cuMemcpyDtoH(target, as<CUdeviceptr>(source), bytes));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t target, hipDeviceptr_t source,
                              size_t bytes, hipStream_t stream) {
  FORWARD(cuMemcpyDtoDAsync(as<CUdeviceptr>(target), as<CUdeviceptr>(source),
                            bytes, as<CUstream>(stream)));
}

hipError_t hipMemsetD8(hipDeviceptr_t target, unsigned char byte,
                       size_t count) {
  FORWARD(cuMemsetD8(as<CUdeviceptr>(target), byte, count));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  constexpr unsigned amdGpuMachine = 224, gfx942 = 0x4c;
  const auto &header = *static_cast<const Elf64_Ehdr *>(image);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_type != ET_DYN || header.e_machine != amdGpuMachine ||
      (header.e_flags & 0xff) != gfx942)
    return hipErrorNoBinaryForGpu;
  CUresult result =
      cuModuleLoadDataEx(as<CUmodule *>(module), "", 0, nullptr, nullptr);
  codeObjects[*module].assign(static_cast<const char *>(image), header.e_shoff);
  FORWARD(result);
}

hipError_t hipModuleUnload(hipModule_t module) {
  FORWARD(cuModuleUnload(as<CUmodule>(module)));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module,
                                const char *name) {
  if (codeObjects[module].find(name + std::string(".kd")) == std::string::npos)
    return hipErrorNotFound;
  FORWARD(cuModuleGetFunction(as<CUfunction *>(function), as<CUmodule>(module),
                              name));
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  FORWARD(cuFuncGetAttribute(value, CUfunction_attribute(attribute),
                             as<CUfunction>(function)));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX,
                                 unsigned gridY, unsigned gridZ,
                                 unsigned blockX, unsigned blockY,
                                 unsigned blockZ, unsigned shared,
                                 hipStream_t stream, void **parameters,
                                 void **extra) {
  if (dropsKernels)
    return hipSuccess;
  cuFuncSetAttribute(as<CUfunction>(function),
                     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                     64 * 1024);
  FORWARD(cuLaunchKernel(as<CUfunction>(function), gridX, gridY, gridZ, blockX,
                         blockY, blockZ, shared, as<CUstream>(stream),
                         parameters, extra));
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  FORWARD(cuStreamCreate(as<CUstream *>(stream), flags));
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  FORWARD(cuStreamDestroy(as<CUstream>(stream)));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  FORWARD(cuStreamSynchronize(as<CUstream>(stream)));
}

hipError_t hipStreamBeginCapture(hipStream_t stream,
                                 hipStreamCaptureMode mode) {
  dropsKernels = std::getenv("FAKE_HIP_5_2") != nullptr;
  FORWARD(
      cuStreamBeginCapture(as<CUstream>(stream), CUstreamCaptureMode(mode)));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
  dropsKernels = false;
  FORWARD(cuStreamEndCapture(as<CUstream>(stream), as<CUgraph *>(graph)));
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes,
                            size_t *count) {
  FORWARD(cuGraphGetNodes(as<CUgraph>(graph), as<CUgraphNode *>(nodes), count));
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  FORWARD(cuGraphDestroy(as<CUgraph>(graph)));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *batch, hipGraph_t graph,
                                        unsigned long long flags) {
  FORWARD(cuGraphInstantiateWithFlags(as<CUgraphExec *>(batch),
                                      as<CUgraph>(graph), flags));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t batch) {
  FORWARD(cuGraphExecDestroy(as<CUgraphExec>(batch)));
}

hipError_t hipGraphLaunch(hipGraphExec_t batch, hipStream_t stream) {
  FORWARD(cuGraphLaunch(as<CUgraphExec>(batch), as<CUstream>(stream)));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  FORWARD(cuEventCreate(as<CUevent *>(event), flags));
}

hipError_t hipEventDestroy(hipEvent_t event) {
  FORWARD(cuEventDestroy(as<CUevent>(event)));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  FORWARD(cuEventRecord(as<CUevent>(event), as<CUstream>(stream)));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start,
                               hipEvent_t end) {
  FORWARD(
      cuEventElapsedTime(milliseconds, as<CUevent>(start), as<CUevent>(end)));
}

// NOLINTEND(readability-identifier-naming)
