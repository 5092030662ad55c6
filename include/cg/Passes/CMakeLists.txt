foreach(group Common CUDA Dispatch Preprocess ROCm Vulkan)
  cg_tablegen(${group}/Passes.td ${group}/Passes.h.inc -gen-pass-decls -name ${group})
endforeach()
