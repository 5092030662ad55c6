cg_add_library(CgPreprocessPasses
  ConvertConv2DToImg2Col.cpp
  DecomposeToGenerics.cpp
  DropElementAssertions.cpp
  FusedOp.cpp
  FuseElementwise.cpp
  GatherPacks.cpp
  InputContractions.cpp
  LowerPads.cpp
  PadLinalgOps.cpp
  PadOnLoad.cpp
  PropagateReshapes.cpp
  ResolveDynamicBroadcasts.cpp
  SetTarget.cpp
  SplitOp.cpp
  SplitReductions.cpp
  Tensorize.cpp
  LINK CgPassSupport)
