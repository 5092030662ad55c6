# Helpers that declare the project's libraries, tools and generated code.

add_custom_target(CgGenerated)

# cg_tablegen(<file.td> <output> <mlir-tblgen flag>...)
function(cg_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes}
            -I${PROJECT_SOURCE_DIR}/lib ${CMAKE_CURRENT_SOURCE_DIR}/${source}
            --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d)
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${path})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${path})
  add_dependencies(CgGenerated ${name})
endfunction()

function(cg_use_mlir target)
  target_link_libraries(${target} PUBLIC MLIR LLVM)
  target_precompile_headers(${target} REUSE_FROM CgPrecompiled)
  add_dependencies(${target} CgGenerated)
endfunction()

# cg_add_library(<name> <source>... [LINK <library>...])
function(cg_add_library name)
  cmake_parse_arguments(arg "" "" LINK ${ARGN})
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  cg_use_mlir(${name})
endfunction()

# cg_add_tool(<name> <source>... [LINK <library>...])
function(cg_add_tool name)
  cmake_parse_arguments(arg "" "" LINK ${ARGN})
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  # Compiled as -fPIC like the libraries, so that they share one precompiled
  # header.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  cg_use_mlir(${name})
endfunction()
