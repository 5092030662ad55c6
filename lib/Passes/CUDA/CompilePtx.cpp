#include "Passes.h"

#include "Toolchain.h"

namespace cg {
#define GEN_PASS_DEF_COMPILEPTXPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct CompilePtx final : cg::impl::CompilePtxPassBase<CompilePtx> {
  void runOnOperation() override {
    if (failed(compileToAssembly(getOperation(), getNvidiaBackend)))
      signalPassFailure();
  }
};
} // namespace
