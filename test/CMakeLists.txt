add_subdirectory(FakeCuda)
add_subdirectory(FakeHip)
add_subdirectory(Plugin)
add_subdirectory(Tool)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Declared here so that the linters know its flags.
add_library(ExampleOpt OBJECT EXCLUDE_FROM_ALL ../examples/embedding/example-opt.cpp)
cg_use_mlir(ExampleOpt)

# The investigations load the example project's plugin from our build.
add_library(ExamplePlugin MODULE ../examples/embedding/SinkTransposes.cpp)
cg_use_mlir(ExamplePlugin)
set_target_properties(ExamplePlugin PROPERTIES DEFINE_SYMBOL "")
