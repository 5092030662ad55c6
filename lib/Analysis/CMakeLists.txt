cg_add_library(CgAnalysis
  AmdObjects.cpp
  Binaries.cpp
  Bitcode.cpp
  Elf.cpp
  Kernels.cpp
  LaunchSize.cpp
  Limits.cpp
  Listing.cpp
  Memory.cpp
  Metrics.cpp
  NvidiaObjects.cpp
  OpFacts.cpp
  OpKinds.cpp
  Profile.cpp
  SpirvObjects.cpp
  LINK CgDialect CgSupport)
target_link_libraries(CgAnalysis PRIVATE CgSpirvTools)
