cg_add_library(CgLlvm
  Import.cpp
  Objects.cpp
  Optimizer.cpp
  Speculation.cpp)
