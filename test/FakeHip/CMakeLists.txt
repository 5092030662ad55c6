add_library(FakeHip SHARED FakeHip.cpp)
target_include_directories(FakeHip SYSTEM PRIVATE ${CG_CUDA_INCLUDE_DIR})
target_link_libraries(FakeHip PRIVATE CgHipHeaders FakeCuda)
set_target_properties(FakeHip PROPERTIES
  OUTPUT_NAME amdhip64
  SOVERSION 7
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fake-hip)
# Not whichever real driver the environment offers.
target_link_options(FakeHip PRIVATE LINKER:--disable-new-dtags)
