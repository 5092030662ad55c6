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
  RunnerPrograms.cpp
  SpirvObjects.cpp
  LINK CgDialect CgRuntime CgSupport)
target_link_libraries(CgAnalysis PRIVATE CgSpirvTools)
