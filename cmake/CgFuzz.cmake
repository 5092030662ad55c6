# A build for fuzzing: see scripts/fuzz.sh.

option(CG_FUZZ "Build with libFuzzer, ASan and UBSan" OFF)

if(CG_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
  # The packaged libraries lack the type information that two checks need.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function)
  add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link
                      -fno-sanitize-recover=all)
  add_link_options(${sanitizers})
endif()
