cg_add_library(CgTrace
  ForkHistory.cpp
  ForkRunner.cpp
  History.cpp
  IRReader.cpp
  Journal.cpp
  Message.cpp
  OpSite.cpp
  OpaqueText.cpp
  Outcome.cpp
  PatternWatcher.cpp
  RecordedHistory.cpp
  StackProbe.cpp
  StackTrace.cpp
  StepRun.cpp
  ToolHistory.cpp
  ToolRunner.cpp
  LINK CgPipelines)
