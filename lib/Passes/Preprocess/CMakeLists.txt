cg_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=Preprocess)
cg_add_library(CgPreprocessPasses
  ConvertConv2DToImg2Col.cpp
  CutBody.cpp
  DecomposeToGenerics.cpp
  DropElementAssertions.cpp
  FuseElementwise.cpp
  FusedOp.cpp
  GatherPacks.cpp
  GenericCleanups.cpp
  Generics.cpp
  InputContractions.cpp
  KeepTosaSpecialValues.cpp
  LowerPads.cpp
  PadLinalgOps.cpp
  PadOnLoad.cpp
  PartialWrites.cpp
  Producers.cpp
  PropagateReshapes.cpp
  ResolveDynamicBroadcasts.cpp
  SetTarget.cpp
  SplitOp.cpp
  SplitReductions.cpp
  TensorOps.cpp
  Tensorize.cpp
  LINK CgPlan)
