cg_add_library(CgPipelines
  ForkRunner.cpp
  Input.cpp
  Outcome.cpp
  PassAccess.cpp
  Pipeline.cpp
  PipelineText.cpp
  Slice.cpp
  StackTrace.cpp
  StepRun.cpp
  ToolRunner.cpp
  LINK CgSupport)

add_subdirectory(Named)
