cg_add_library(CgDriver
  FailureReport.cpp
  OptMain.cpp
  OptRun.cpp
  PipelineFlags.cpp
  StockFeatures.cpp
  Tool.cpp
  ToolFiles.cpp
  LINK CgPipelines)
