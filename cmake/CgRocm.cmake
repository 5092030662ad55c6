# Finds HIP's headers, as the interface target CgHipHeaders, and the folder that
# holds the device libraries: Debian's packages, or a ROCm installation.

set(roots $ENV{ROCM_PATH} /opt/rocm)
find_path(CG_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${roots}
          PATH_SUFFIXES include REQUIRED)
find_path(CG_ROCM_DEVICE_LIBRARY_DIR ocml.bc
          HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${roots}
          PATH_SUFFIXES amdgcn/bitcode)

add_library(CgHipHeaders INTERFACE)
target_include_directories(CgHipHeaders SYSTEM INTERFACE ${CG_HIP_INCLUDE_DIR})
# Overloads for C++ would make the address of a function ambiguous.
target_compile_definitions(CgHipHeaders INTERFACE
  __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
