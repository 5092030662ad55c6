cg_add_library(CgPreprocessPasses
  DecomposeToGenerics.cpp
  FuseElementwise.cpp
  SetTarget.cpp
  Tensorize.cpp
  LINK CgPassSupport)
