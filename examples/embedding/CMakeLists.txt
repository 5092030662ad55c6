# A project outside cg's tree. See docs/embedding.md.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

find_package(cg 0.1 REQUIRED)

add_executable(example-opt example-opt.cpp)
target_link_libraries(example-opt PRIVATE cg::Workbench)
cg_add_reducer(example-opt)

add_library(ExamplePlugin MODULE SinkTransposes.cpp)
target_link_libraries(ExamplePlugin PRIVATE cg::MLIR)
