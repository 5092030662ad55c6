cg_add_library(CgBlame
  Blame.cpp
  Change.cpp
  Comparison.cpp
  Narrowing.cpp
  VerdictJson.cpp
  VerdictText.cpp
  LINK CgSymptoms)
