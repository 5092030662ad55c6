cg_add_library(CgEmit
  EntrySignature.cpp
  ScalarExprs.cpp
  LINK CgDialect CgRuntime)
