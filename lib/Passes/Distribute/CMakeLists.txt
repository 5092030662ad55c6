cg_add_library(CgDistribute
  Conversions.cpp
  DistributeKernel.cpp
  DistributeReductions.cpp
  DistributeShapeCasts.cpp
  DistributeTransfers.cpp
  Distribution.cpp
  Layout.cpp
  Subgroups.cpp
  Workgroup.cpp
  LINK CgKernel)
