cg_add_library(CgDriver
  CommandLines.cpp
  DistinctFiles.cpp
  FailureReport.cpp
  InterpreterFlags.cpp
  NextCommands.cpp
  ObservedMain.cpp
  OptMain.cpp
  OptRun.cpp
  OtherFailures.cpp
  PipelineFlags.cpp
  StockFeatures.cpp
  Testbed.cpp
  Tool.cpp
  ToolFiles.cpp
  UsageStatus.cpp
  LINK CgBlame CgReduce)

cg_add_library(CgReduceDriver
  ReduceFlags.cpp
  ReduceMain.cpp
  ReduceProgress.cpp
  ReproCommands.cpp
  ResultFile.cpp
  LINK CgDriver)
