add_subdirectory(cg-opt)
