cg_add_library(CgPipelines
  Difference.cpp
  ForkHistory.cpp
  ForkRunner.cpp
  GuardedParse.cpp
  History.cpp
  IRReader.cpp
  Input.cpp
  Journal.cpp
  Message.cpp
  Nesting.cpp
  OpaqueText.cpp
  Outcome.cpp
  PassAccess.cpp
  PatternWatcher.cpp
  Pipeline.cpp
  PipelineText.cpp
  Place.cpp
  RecordedHistory.cpp
  Slice.cpp
  StackProbe.cpp
  StackTrace.cpp
  StepRun.cpp
  ToolHistory.cpp
  ToolRunner.cpp
  LINK CgSupport)

add_subdirectory(Named)
