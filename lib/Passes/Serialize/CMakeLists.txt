cg_add_library(CgSerialize
  ExternalTools.cpp
  Serialization.cpp
  LINK CgKernel CgLlvm)
