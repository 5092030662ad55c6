cg_add_library(CgPlan
  Computation.cpp
  ContractionRules.cpp
  Inits.cpp
  LoopRoles.cpp
  Planner.cpp
  ReductionRules.cpp
  Reductions.cpp
  Statistics.cpp
  StrategyRules.cpp
  Tiling.cpp
  VectorObstacles.cpp
  LINK CgKernel)
