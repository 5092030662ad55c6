cg_add_library(CgPipelines
  Difference.cpp
  GuardedParse.cpp
  Input.cpp
  Nesting.cpp
  PassAccess.cpp
  Pipeline.cpp
  PipelineText.cpp
  Slice.cpp
  LINK CgSupport)

add_subdirectory(Named)
