#include "Passes.h"

#include "Toolchain.h"

namespace cg {
#define GEN_PASS_DEF_COMPILEAMDGCNPASS
#include "Passes/ROCm/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct CompileAmdgcn final : cg::impl::CompileAmdgcnPassBase<CompileAmdgcn> {
  void runOnOperation() override {
    if (failed(compileToAssembly(getOperation(), getAmdBackend)))
      signalPassFailure();
  }
};
} // namespace
