cg_add_library(CgKernel
  Alignment.cpp
  Buffers.cpp
  Divisibility.cpp
  Kernels.cpp
  LINK CgAnalysis CgDialect CgSupport)
