cg_add_library(CgDialect CgDialect.cpp CgOps.cpp Targets.cpp)
