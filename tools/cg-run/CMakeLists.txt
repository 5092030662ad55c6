# A driver may load an LLVM of its own and need a newer libstdc++, so this tool
# holds the parts of those that it uses, and exports nothing.
add_executable(cg-run cg-run.cpp)
target_compile_definitions(cg-run PRIVATE CG_VERSION="${PROJECT_VERSION}")
target_link_libraries(cg-run PRIVATE CgRuntime LLVMSupport)
target_link_options(cg-run PRIVATE LINKER:--as-needed LINKER:--gc-sections
                    -static-libstdc++ -static-libgcc)
