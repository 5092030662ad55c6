cg_add_library(CgPipelines
  Input.cpp
  PassAccess.cpp
  Pipeline.cpp
  PipelineText.cpp
  Slice.cpp
  StepRun.cpp
  LINK CgSupport)

add_subdirectory(Named)
