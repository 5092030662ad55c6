cg_add_library(CgRegistration Registration.cpp
  LINK CgDialect CgImport CgInterpreter CgNamedPipelines)
target_compile_definitions(CgRegistration PRIVATE CG_VERSION="${PROJECT_VERSION}")
