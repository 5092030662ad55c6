cg_add_library(CgROCmPasses
  CompileAmdgcn.cpp
  DistributeToMfma.cpp
  ExpandGpuOps.cpp
  LinkCodeObject.cpp
  Toolchain.cpp
  TranslateRocdlToLlvm.cpp
  LINK CgPassSupport)

configure_file(ToolchainConfig.h.in
               ${PROJECT_BINARY_DIR}/include/cg/Passes/ROCm/ToolchainConfig.h)
