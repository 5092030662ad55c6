cg_add_library(CgDriver
  FailureReport.cpp
  OptMain.cpp
  OptRun.cpp
  PipelineFlags.cpp
  StockFeatures.cpp
  Tool.cpp
  ToolFiles.cpp
  LINK CgPipelines)

cg_add_library(CgReduceDriver
  ReduceFlags.cpp
  ReduceMain.cpp
  ReduceProgress.cpp
  ReproCommands.cpp
  LINK CgDriver CgReduce)
