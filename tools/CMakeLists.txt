add_subdirectory(cg-opt)
add_subdirectory(cg-reduce)
add_subdirectory(cg-run)
