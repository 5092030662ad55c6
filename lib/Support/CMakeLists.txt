# Standard C++ and POSIX only: cg-run links this too.
add_library(CgSupport STATIC Files.cpp Signals.cpp Text.cpp)
