cg_add_library(CgWorkbench InterpretAction.cpp Workbench.cpp
  LINK CgImport CgInterpreter CgReduceDriver CgReport)
