add_library(CgTestPlugin MODULE LlvmSlips.cpp LoweredSlips.cpp Miscompile.cpp Slips.cpp SpirvSlips.cpp TestPlugin.cpp)
cg_use_mlir(CgTestPlugin)
# The macro that CMake defines for a module would not match the precompiled
# header.
set_target_properties(CgTestPlugin PROPERTIES DEFINE_SYMBOL "")
