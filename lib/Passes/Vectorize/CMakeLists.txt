cg_add_library(CgVectorize
  TileVectorizer.cpp
  VectorizeContraction.cpp
  VectorizeReduction.cpp
  VectorizeRows.cpp
  LINK CgPlan)
