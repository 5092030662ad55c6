# The text of each pipeline is built into the tools.
set(texts "")
file(GLOB files CONFIGURE_DEPENDS *.pipeline)
foreach(file ${files})
  cmake_path(GET file STEM name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.pipeline)
  file(READ ${name}.pipeline text)
  string(APPEND texts ".Case(\"${name}\", R\"pipeline(${text})pipeline\")\n")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/NamedTexts.inc
     CONTENT "@texts@" @ONLY)

cg_add_library(CgNamedPipelines NamedPipelines.cpp
  LINK CgCommonPasses CgCUDAPasses CgDispatchPasses CgPreprocessPasses
       CgROCmPasses CgVulkanPasses)
