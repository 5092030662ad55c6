# Finds Vulkan-Headers, SPIRV-Tools and the validation layers: conda-forge's in
# .vulkan, or the system's (see scripts/setup.sh). Gives the interface targets
# CgVulkanHeaders and CgSpirvTools.
#
# A conda prefix has its own libstdc++, zlib, zstd and LLVM, which must not
# shadow those that MLIR was built against. So none of its folders goes on a
# search path: the build tree gets links to, or copies of, the files it needs.

set(CG_VULKAN auto CACHE STRING "Whose Vulkan packages: auto, conda or debian")
set(CG_VULKAN_PREFIX /usr)
if(CG_VULKAN STREQUAL "conda" OR (CG_VULKAN STREQUAL "auto" AND
   EXISTS ${PROJECT_SOURCE_DIR}/.vulkan/include/spirv-tools/libspirv.h))
  set(CG_VULKAN_PREFIX ${PROJECT_SOURCE_DIR}/.vulkan)
endif()

block(SCOPE_FOR VARIABLES PROPAGATE CG_HAS_COOPERATIVE_MATRIX
      CG_SPIRV_TOOLS_BINARY_DIR CG_VULKAN_LAYER_DIR)
  set(prefix ${CG_VULKAN_PREFIX})
  set(only_there NO_DEFAULT_PATH NO_CACHE HINTS ${prefix}/lib
      ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE})
  find_library(spirv_tools SPIRV-Tools ${only_there} REQUIRED)
  find_library(validation_layer VkLayer_khronos_validation ${only_there})
  set(CG_VULKAN_LAYER_DIR ${prefix}/share/vulkan/explicit_layer.d)

  add_library(CgVulkanHeaders INTERFACE)
  add_library(CgSpirvTools INTERFACE)
  set(links ${PROJECT_BINARY_DIR}/vulkan)
  set(CG_SPIRV_TOOLS_BINARY_DIR ${links}/bin)
  file(MAKE_DIRECTORY ${links}/bin)
  foreach(tool spirv-as spirv-dis spirv-val)
    file(CREATE_LINK ${prefix}/bin/${tool} ${links}/bin/${tool} SYMBOLIC)
  endforeach()

  if(NOT prefix STREQUAL "/usr")
    file(MAKE_DIRECTORY ${links}/include)
    foreach(folder spirv-tools vk_video vulkan)
      file(CREATE_LINK ${prefix}/include/${folder} ${links}/include/${folder} SYMBOLIC)
    endforeach()
    target_include_directories(CgVulkanHeaders SYSTEM INTERFACE ${links}/include)
    target_include_directories(CgSpirvTools SYSTEM INTERFACE
                               $<BUILD_INTERFACE:${links}/include>)
    set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cg/libSPIRV-Tools.so)
    configure_file(${spirv_tools} ${copy} COPYONLY)
    set(spirv_tools $<BUILD_INTERFACE:${copy}>
        $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/cg/libSPIRV-Tools.so>)

    # conda-forge's manifest leaves the layer's library to the search path.
    set(name VkLayer_khronos_validation.json)
    file(READ ${CG_VULKAN_LAYER_DIR}/${name} manifest)
    string(JSON manifest SET "${manifest}" layer library_path "\"${validation_layer}\"")
    set(CG_VULKAN_LAYER_DIR ${links}/layers)
    file(WRITE ${CG_VULKAN_LAYER_DIR}/${name} "${manifest}")
  endif()

  # The headers, the validator and lavapipe all got the extension in mid-2023.
  file(STRINGS ${prefix}/include/vulkan/vulkan_core.h found
       REGEX "define VK_KHR_cooperative_matrix 1")
  set(CG_HAS_COOPERATIVE_MATRIX 0)
  if(found)
    set(CG_HAS_COOPERATIVE_MATRIX 1)
  else()
    message(STATUS "Cooperative matrices are off: the Vulkan packages in ${prefix} predate them")
  endif()
  target_link_libraries(CgSpirvTools INTERFACE ${spirv_tools})
  target_compile_definitions(CgSpirvTools INTERFACE
    CG_SPIRV_TOOLS_HAS_COOPERATIVE_MATRIX=${CG_HAS_COOPERATIVE_MATRIX})
endblock()
