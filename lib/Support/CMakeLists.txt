# Standard C++, POSIX and LLVM's Support only: cg-run links this too.
add_library(CgSupport STATIC
  Assert.cpp
  Child.cpp
  Command.cpp
  CommandFiles.cpp
  Contained.cpp
  Diff.cpp
  Files.cpp
  InputFile.cpp
  Lexer.cpp
  Limits.cpp
  PastedText.cpp
  ScratchFolder.cpp
  Signals.cpp
  Text.cpp
  TextLimits.cpp
  WriteFailure.cpp)
