cg_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=CUDA)
cg_add_library(CgCUDAPasses
  AssembleCubin.cpp
  CompilePtx.cpp
  CreateAsyncCopies.cpp
  DistributeToTensorCores.cpp
  DistributeToWarpgroups.cpp
  LowerBf16Mma.cpp
  LowerHopperOps.cpp
  LowerMath.cpp
  LowerSubgroupOps.cpp
  PipelineCopies.cpp
  SpecializeWarps.cpp
  Toolchain.cpp
  TranslateToLlvm.cpp
  LINK CgDistribute CgSerialize)

configure_file(ToolkitConfig.h.in ${PROJECT_BINARY_DIR}/lib/Passes/CUDA/ToolkitConfig.h)
