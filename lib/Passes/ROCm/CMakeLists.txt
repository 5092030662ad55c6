cg_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=ROCm)
cg_add_library(CgROCmPasses
  CompileAmdgcn.cpp
  DistributeToMfma.cpp
  ExpandGpuOps.cpp
  LinkCodeObject.cpp
  Toolchain.cpp
  TranslateRocdlToLlvm.cpp
  LINK CgDistribute CgSerialize)

configure_file(ToolchainConfig.h.in
               ${PROJECT_BINARY_DIR}/lib/Passes/ROCm/ToolchainConfig.h)
