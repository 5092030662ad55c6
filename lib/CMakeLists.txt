add_subdirectory(Dialect)
add_subdirectory(Registration)
add_subdirectory(Runtime)
