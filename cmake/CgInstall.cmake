# Installation, the CMake package `cg`, and the Debian package.
#
# The tools find what they bring with them in ../lib/cg, so an installation can
# be moved.

include(CMakePackageConfigHelpers)

function(cg_list_targets variable folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    cg_list_targets(nested ${child})
    list(APPEND targets ${nested})
  endforeach()
  set(${variable} ${targets} PARENT_SCOPE)
endfunction()

# The tools, and what they need at run time.
cg_list_targets(tools ${PROJECT_SOURCE_DIR}/tools)
# Otherwise a tool in the build tree has room for this path as empty entries,
# and so loads libraries from the current folder.
set_target_properties(${tools} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/../lib/cg;${LLVM_LIBRARY_DIR}")
set_target_properties(cg-run PROPERTIES INSTALL_RPATH "")
install(TARGETS ${tools} RUNTIME DESTINATION bin)
install(TARGETS cg-preload LIBRARY DESTINATION lib/cg)
if(NOT CG_VULKAN_PREFIX STREQUAL "/usr")
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cg/libSPIRV-Tools.so DESTINATION lib/cg)
endif()

# NVIDIA's wheels are in the checkout's Python environment, which may not stay.
cmake_path(IS_PREFIX Python3_SITELIB "${CG_CUDA_TOOLKIT_DIR}" is_from_wheels)
option(CG_INSTALL_CUDA_FILES "Install copies of libdevice and ptxas" ${is_from_wheels})
if(CG_INSTALL_CUDA_FILES)
  install(FILES ${CG_CUDA_TOOLKIT_DIR}/nvvm/libdevice/libdevice.10.bc
          DESTINATION lib/cg/cuda/nvvm/libdevice)
  install(PROGRAMS ${CG_CUDA_TOOLKIT_DIR}/bin/ptxas DESTINATION lib/cg/cuda/bin OPTIONAL)
endif()

install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/cg)
install(DIRECTORY docs examples DESTINATION share/doc/cg)

# The libraries: CgDriver is cg::Driver.
cg_list_targets(libraries ${PROJECT_SOURCE_DIR}/lib)
list(FILTER libraries INCLUDE REGEX "^Cg")
foreach(library ${libraries} CgSpirvTools)
  string(REGEX REPLACE "^Cg" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${library} EXPORT cg ARCHIVE DESTINATION lib/cg INCLUDES DESTINATION include)
  target_link_libraries(${library} INTERFACE $<INSTALL_INTERFACE:cg::MLIR>)
endforeach()
install(DIRECTORY include/cg DESTINATION include)
install(EXPORT cg NAMESPACE cg:: FILE cgTargets.cmake DESTINATION lib/cmake/cg)
configure_file(cmake/cgConfig.cmake.in package/cgConfig.cmake @ONLY)
write_basic_package_version_file(package/cgConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/cg)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The cg maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Names the pass behind a crash, a wrong number or a slowdown, and shrinks the\ninput to a repro that checks itself.")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for debugging GPU codegen passes in MLIR")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libgcc-s1, libllvm22, libmlir-22, libstdc++6")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libvulkan1, lld-22, llvm-22, mesa-vulkan-drivers, rocm-device-libs")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libmlir-22-dev)
include(CPack)
