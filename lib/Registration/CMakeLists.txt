cg_add_library(CgRegistration Registration.cpp LINK CgDialect)
