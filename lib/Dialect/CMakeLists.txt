cg_add_library(CgDialect CgCheckOps.cpp CgDialect.cpp CgOps.cpp Hopper.cpp Targets.cpp)
set_property(SOURCE Targets.cpp PROPERTY COMPILE_DEFINITIONS
             CG_SPIRV_TOOLS_HAS_COOPERATIVE_MATRIX=${CG_HAS_COOPERATIVE_MATRIX})
