cg_add_tool(cg-opt
  cg-opt.cpp
  LINK
  CgDriver
  CgEmit
  CgInterpretAction
  CgRegistration)
