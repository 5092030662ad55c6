add_subdirectory(cg-opt)
add_subdirectory(cg-run)
