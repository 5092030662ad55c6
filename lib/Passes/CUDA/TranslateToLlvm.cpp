#include "Passes.h"

#include "Toolchain.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace cg {
#define GEN_PASS_DEF_TRANSLATETOLLVMPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// libdevice asks for its settings by name, and LLVM answers 0 for this one,
/// which makes each square root an approximation.
static void askForPreciseRoots(llvm::Module &module) {
  llvm::Function *reflect = module.getFunction("__nvvm_reflect");
  if (!reflect)
    return;
  for (llvm::User *user : llvm::make_early_inc_range(reflect->users())) {
    auto *call = dyn_cast<llvm::CallInst>(user);
    StringRef setting;
    if (call && llvm::getConstantStringInfo(call->getArgOperand(0), setting) &&
        setting == "__CUDA_PREC_SQRT") {
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}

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
  if (failed(linkLibrary(module, *path, loc)))
    return failure();
  askForPreciseRoots(module);
  return success();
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
