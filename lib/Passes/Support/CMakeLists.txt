cg_add_library(CgPassSupport
  Buffers.cpp
  Computation.cpp
  DistributeReductions.cpp
  DistributeTransfers.cpp
  Distribution.cpp
  Divisibility.cpp
  Kernels.cpp
  Layout.cpp
  LoopRoles.cpp
  Reductions.cpp
  StrategyRules.cpp
  TileVectorizer.cpp
  Tiling.cpp
  VectorObstacles.cpp
  VectorizeContraction.cpp
  VectorizeReduction.cpp
  LINK CgDialect)
