cg_add_library(CgEmit
  Constants.cpp
  Emit.cpp
  EntrySignature.cpp
  HostMemory.cpp
  HostPrints.cpp
  HostTranslator.cpp
  HostViews.cpp
  KernelBinaries.cpp
  Launches.cpp
  ScalarExprs.cpp
  LINK CgAnalysis CgDialect CgRuntime)
