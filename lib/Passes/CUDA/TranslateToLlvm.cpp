#include "cg/Passes/CUDA/Passes.h"

#include "cg/Passes/CUDA/Toolchain.h"
#include "llvm/IR/Module.h"

namespace cg {
#define GEN_PASS_DEF_TRANSLATETOLLVMPASS
#include "cg/Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult linkLibdevice(llvm::Module &module, StringRef toolkit,
                                   Location loc) {
  llvm::Function *needed = findUndefined(module, "__nv_");
  if (!needed)
    return success();
  std::optional<std::string> path =
      findInToolkit(toolkit, "nvvm/libdevice/libdevice.10.bc");
  if (!path)
    return emitError(loc) << "the kernel calls " << needed->getName()
                          << ", but libdevice was not found; set CUDA_HOME";
  return linkLibrary(module, *path, loc);
}

namespace {
struct TranslateToLlvm final
    : cg::impl::TranslateToLlvmPassBase<TranslateToLlvm> {
  using Base::Base;

  void runOnOperation() override {
    auto complete = [&](llvm::Module &module, Attribute, Location loc) {
      return linkLibdevice(module, toolkit, loc);
    };
    if (failed(translateToBitcode(getOperation(), getNvidiaBackend, complete)))
      signalPassFailure();
  }
};
} // namespace
