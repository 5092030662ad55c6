# Free of MLIR, and linked to no LLVM library here: cg-run takes LLVM's Support
# statically, and the other tools take it from libLLVM.
add_library(CgRuntime STATIC
  Benchmark.cpp
  Bundle.cpp
  Call.cpp
  Compare.cpp
  CudaLauncher.cpp
  DataFlags.cpp
  DataSpec.cpp
  Device.cpp
  DriverLibrary.cpp
  ElementType.cpp
  Execution.cpp
  Expr.cpp
  HipLauncher.cpp
  HostTensor.cpp
  LocalScale.cpp
  Manifest.cpp
  Npy.cpp
  Outputs.cpp
  PrintCommands.cpp
  Printing.cpp
  ProgramState.cpp
  RunBundle.cpp
  RunnerLibrary.cpp
  Signature.cpp
  Vulkan/Adapter.cpp
  Vulkan/Context.cpp
  Vulkan/Features.cpp
  Vulkan/Instance.cpp
  Vulkan/Kernel.cpp
  Vulkan/SpirvModule.cpp
  Vulkan/SpirvReflection.cpp
  Vulkan/VulkanDevice.cpp
  Vulkan/Work.cpp)
target_include_directories(CgRuntime SYSTEM PRIVATE ${CG_CUDA_INCLUDE_DIR})
target_compile_definitions(CgRuntime PRIVATE CG_VULKAN_PREFIX="${CG_VULKAN_PREFIX}")
# Vulkan's structures are written with only the fields that are not zero.
target_compile_options(CgRuntime PRIVATE -Wno-missing-field-initializers)
target_link_libraries(CgRuntime PRIVATE CgSupport ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:CgHipHeaders> $<BUILD_INTERFACE:CgVulkanHeaders>)
target_precompile_headers(CgRuntime PRIVATE
  <llvm/ADT/APFloat.h> <llvm/ADT/StringExtras.h> <llvm/Support/Error.h>
  <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>)
