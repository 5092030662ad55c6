cg_add_library(CgBlame
  Blame.cpp
  Change.cpp
  Comparison.cpp
  Narrowing.cpp
  Strands.cpp
  VerdictJson.cpp
  VerdictText.cpp
  LINK CgSymptoms)
