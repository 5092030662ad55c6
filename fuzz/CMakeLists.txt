# One program for each of our parsers. With CG_FUZZ it is a libFuzzer target,
# and otherwise a seeded property test, which lit runs.

add_library(CgFuzz OBJECT Target.cpp $<$<NOT:$<BOOL:${CG_FUZZ}>>:SeededMain.cpp>)
target_link_libraries(CgFuzz PUBLIC CgSupport LLVM)
add_custom_target(fuzzers)

# cg_add_fuzzer(<name> <source> <library>...)
function(cg_add_fuzzer name source)
  set(target fuzz-${name})
  if(ARGN STREQUAL CgRuntime)
    add_executable(${target} ${source})
  else()
    cg_add_tool(${target} ${source})
  endif()
  target_link_libraries(${target} PRIVATE CgFuzz ${ARGN})
  target_link_options(${target} PRIVATE $<$<BOOL:${CG_FUZZ}>:-fsanitize=fuzzer>)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                             ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(fuzzers ${target})
endfunction()

cg_add_fuzzer(binary Binary.cpp CgEmit)
cg_add_fuzzer(bundle Bundle.cpp CgRuntime)
cg_add_fuzzer(data-flags DataFlags.cpp CgRuntime)
cg_add_fuzzer(log Log.cpp CgImport)
cg_add_fuzzer(npy Npy.cpp CgRuntime)
cg_add_fuzzer(paste Paste.cpp CgImport)
cg_add_fuzzer(pipeline Pipeline.cpp CgPipelines)
cg_add_fuzzer(repro Repro.cpp CgReduce)
cg_add_fuzzer(spirv Spirv.cpp CgRuntime)
cg_add_fuzzer(symptom Symptom.cpp CgSymptoms)
cg_add_fuzzer(tool-output ToolOutput.cpp CgTrace)
