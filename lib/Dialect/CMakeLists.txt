cg_add_library(CgDialect CgCheckOps.cpp CgDialect.cpp CgOps.cpp Targets.cpp)
