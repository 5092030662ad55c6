#include "Passes.h"

#include "Toolchain.h"

namespace cg {
#define GEN_PASS_DEF_ASSEMBLECUBINPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct AssembleCubin final : cg::impl::AssembleCubinPassBase<AssembleCubin> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<std::string> ptxas = findInToolkit(toolkit, "bin/ptxas");
    auto assemble = [&](gpu::BinaryOp binary, const Backend &backend,
                        StringRef ptx) {
      return runAssembler({*ptxas, "--gpu-name", backend.chip}, ptx, "ptx",
                          binary);
    };
    if (ptxas &&
        failed(deriveObjects(getOperation(), getNvidiaBackend,
                             gpu::CompilationTarget::Assembly,
                             gpu::CompilationTarget::Binary, assemble)))
      signalPassFailure();
  }
};
} // namespace
