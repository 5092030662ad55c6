cg_add_tool(cg-reduce
  cg-reduce.cpp
  LINK
  CgDriver
  CgRegistration)
