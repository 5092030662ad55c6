# Free of MLIR, and linked to no LLVM library here: cg-run takes LLVM's Support
# statically, and the other tools take it from libLLVM.
add_library(CgRuntime STATIC
  Benchmark.cpp
  Bundle.cpp
  Call.cpp
  Compare.cpp
  CudaDevice.cpp
  CudaDriver.cpp
  DataFlags.cpp
  DataSpec.cpp
  Device.cpp
  ElementType.cpp
  Execution.cpp
  Expr.cpp
  HostTensor.cpp
  Manifest.cpp
  Npy.cpp
  Outputs.cpp
  RunBundle.cpp
  Signature.cpp)
target_include_directories(CgRuntime SYSTEM PRIVATE ${CG_CUDA_INCLUDE_DIR})
target_link_libraries(CgRuntime PRIVATE CgSupport ${CMAKE_DL_LIBS})
target_precompile_headers(CgRuntime PRIVATE
  <llvm/ADT/APFloat.h> <llvm/ADT/StringExtras.h> <llvm/Support/Error.h>
  <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>)
