# Standard C++ and POSIX only: cg-run links this too.
add_library(CgSupport STATIC Child.cpp Contained.cpp Diff.cpp Files.cpp Limits.cpp Signals.cpp Text.cpp)
