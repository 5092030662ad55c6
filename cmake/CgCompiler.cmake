# Compiler settings for all targets, and the precompiled header.

option(CG_WERROR "Treat warnings as errors" ON)

# NDEBUG changes the layout of some MLIR classes, and the packaged libraries
# are built with it.
if(NOT LLVM_ENABLE_ASSERTIONS)
  add_compile_definitions(NDEBUG)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter -fno-exceptions
                    -fvisibility-inlines-hidden $<$<BOOL:${CG_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
# The build tree holds generated code only, which is not ours to lint.
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/lib ${LLVM_INCLUDE_DIRS}
                    ${MLIR_INCLUDE_DIRS})

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Without time stamps the precompiled header is the same from build to build,
  # which ccache relies on.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  add_link_options(-fuse-ld=lld)
endif()

find_program(CG_CCACHE ccache)
if(CG_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${CG_CCACHE})
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(CgPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(CgPrecompiled PRIVATE
                          ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
