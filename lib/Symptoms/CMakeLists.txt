cg_add_library(CgSymptoms
  Crash.cpp
  Diagnostic.cpp
  Hang.cpp
  Script.cpp
  Symptom.cpp
  LINK CgPipelines)
