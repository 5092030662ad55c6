cg_add_tool(cg-opt
  cg-opt.cpp
  LINK
  CgEmit
  CgRegistration
  CgDriver)
