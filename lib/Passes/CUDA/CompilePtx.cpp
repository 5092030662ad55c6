#include "cg/Passes/CUDA/Passes.h"

#include "cg/Passes/CUDA/Toolchain.h"
#include "mlir/Target/LLVM/ModuleToObject.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Target/TargetMachine.h"

namespace cg {
#define GEN_PASS_DEF_COMPILEPTXPASS
#include "cg/Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static FailureOr<std::string> compilePtx(gpu::BinaryOp binary,
                                         NVVM::NVVMTargetAttr target,
                                         StringRef bitcode) {
  auto emitHere = [&] { return emitError(binary.getLoc()); };
  llvm::LLVMContext context;
  llvm::Expected<std::unique_ptr<llvm::Module>> module =
      llvm::parseBitcodeFile({bitcode, binary.getName()}, context);
  if (!module)
    return emitHere() << "cannot read the bitcode of '" << binary.getName()
                      << "': " << llvm::toString(module.takeError());
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(target, binary);
  if (!machine)
    return failure();
  FailureOr<SmallString<0>> ptx =
      LLVM::ModuleToObject::translateModuleToISA(**module, *machine, emitHere);
  if (failed(ptx))
    return failure();
  return std::string(*ptx);
}

namespace {
struct CompilePtx final : cg::impl::CompilePtxPassBase<CompilePtx> {
  void runOnOperation() override {
    if (failed(deriveObjects(getOperation(), gpu::CompilationTarget::Offload,
                             gpu::CompilationTarget::Assembly, compilePtx)))
      signalPassFailure();
  }
};
} // namespace
