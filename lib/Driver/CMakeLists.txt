cg_add_library(CgDriver
  CommandLines.cpp
  DistinctFiles.cpp
  FailureReport.cpp
  InnerCut.cpp
  InterpretAction.cpp
  InterpreterFlags.cpp
  Isolation.cpp
  LastState.cpp
  NextCommands.cpp
  OptDriver.cpp
  OptMain.cpp
  OptRequest.cpp
  OptRun.cpp
  OtherFailures.cpp
  OtherRun.cpp
  PipelineFlags.cpp
  ReduceFlags.cpp
  ReduceMain.cpp
  ReduceProgress.cpp
  ReportViewer.cpp
  ReproCommands.cpp
  ResultFile.cpp
  RunSetup.cpp
  StockFeatures.cpp
  Summary.cpp
  Tool.cpp
  ToolFiles.cpp
  ToolFlags.cpp
  Workbench.cpp
  LINK CgBlame CgImport CgInterpreter CgReduce CgReport)

# Each entry point has a target of its name.
foreach(name CgReduceDriver CgWorkbench)
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE CgDriver)
endforeach()
