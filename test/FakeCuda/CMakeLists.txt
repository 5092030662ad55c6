add_library(FakeCuda SHARED FakeCuda.cpp)
target_include_directories(FakeCuda SYSTEM PRIVATE ${CG_CUDA_INCLUDE_DIR})
set_target_properties(FakeCuda PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fake-cuda)
