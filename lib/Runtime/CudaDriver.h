// The CUDA driver, opened at run time.

#ifndef CG_LIB_RUNTIME_CUDADRIVER_H
#define CG_LIB_RUNTIME_CUDADRIVER_H

#include "cg/Runtime/Device.h"

#include <cuda.h>

/// The driver functions that the launcher calls. cuda.h renames some of them to
/// the version that it declares, and that is the symbol looked up.
#define CG_CUDA_FUNCTIONS(X)                                                   \
  X(cuGetErrorName)                                                            \
  X(cuGetErrorString)                                                          \
  X(cuInit)                                                                    \
  X(cuCtxSetCurrent)                                                           \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetCount)                                                          \
  X(cuDeviceGetName)                                                           \
  X(cuDevicePrimaryCtxRelease)                                                 \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuDeviceTotalMem)                                                          \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventElapsedTime)                                                        \
  X(cuEventRecord)                                                             \
  X(cuFuncGetAttribute)                                                        \
  X(cuFuncSetAttribute)                                                        \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecDestroy)                                                        \
  X(cuGraphInstantiateWithFlags)                                               \
  X(cuGraphLaunch)                                                             \
  X(cuLaunchKernel)                                                            \
  X(cuMemAlloc)                                                                \
  X(cuMemFree)                                                                 \
  X(cuMemcpyDtoDAsync)                                                         \
  X(cuMemcpyDtoH)                                                              \
  X(cuMemcpyHtoD)                                                              \
  X(cuMemsetD8)                                                                \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleLoadDataEx)                                                        \
  X(cuModuleUnload)                                                            \
  X(cuStreamBeginCapture)                                                      \
  X(cuStreamCreate)                                                            \
  X(cuStreamDestroy)                                                           \
  X(cuStreamEndCapture)                                                        \
  X(cuStreamSynchronize)

/// Calls `function` through `driver`, and gives an `llvm::Error` that names it.
#define CG_CUDA_CALL(driver, function, ...)                                    \
  (driver).check((driver).function(__VA_ARGS__), #function)

namespace cg {

struct CudaDriver {
  /// Opens and initializes the driver. Any failure is an `UnavailableError`.
  static llvm::Expected<CudaDriver> open(llvm::StringRef library);

  llvm::Error check(CUresult result, llvm::StringRef function) const;
  llvm::Expected<DeviceInfo> describe(CUdevice device) const;

  // NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define CG_DECLARE(function) decltype(&::function) function = nullptr;
  CG_CUDA_FUNCTIONS(CG_DECLARE)
#undef CG_DECLARE
  // NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
};

llvm::Expected<std::vector<DeviceInfo>>
listCudaDevices(llvm::StringRef library);

llvm::Expected<std::unique_ptr<Device>> openCudaDevice(llvm::StringRef library,
                                                       unsigned ordinal);

} // namespace cg

#endif // CG_LIB_RUNTIME_CUDADRIVER_H
