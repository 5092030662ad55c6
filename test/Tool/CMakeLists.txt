cg_add_tool(cg-test-opt TestOpt.cpp LINK CgDriver)
set_target_properties(cg-test-opt PROPERTIES BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cg)
