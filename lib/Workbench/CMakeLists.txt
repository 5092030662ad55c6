cg_add_library(CgWorkbench Workbench.cpp
  LINK CgImport CgInterpretAction CgReduceDriver CgReport)
