# Free of MLIR, and linked to no LLVM library here: cg-run takes LLVM's Support
# statically, and the other tools take it from libLLVM.
add_library(CgRuntime STATIC
  Call.cpp
  Compare.cpp
  DataFlags.cpp
  DataSpec.cpp
  ElementType.cpp
  Expr.cpp
  HostTensor.cpp
  Npy.cpp
  Outputs.cpp
  Signature.cpp)
target_precompile_headers(CgRuntime PRIVATE
  <llvm/ADT/APFloat.h> <llvm/ADT/StringExtras.h> <llvm/Support/Error.h>
  <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>)
