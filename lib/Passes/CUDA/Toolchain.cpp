#include "cg/Passes/CUDA/Toolchain.h"

#include "cg/Passes/CUDA/ToolkitConfig.h"
#include "mlir/IR/Threading.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace cg;

/// Where an installation keeps its copies of libdevice and ptxas.
static std::string getInstalledToolkit() {
  std::string program = llvm::sys::fs::getMainExecutable("", nullptr);
  return (llvm::sys::path::parent_path(program) + "/../lib/cg/cuda").str();
}

std::optional<std::string> cg::findInToolkit(StringRef toolkit,
                                             StringRef file) {
  SmallVector<std::string> roots = {toolkit.str()};
  if (toolkit.empty())
    roots = {llvm::sys::Process::GetEnv("CUDA_HOME").value_or(""),
             getInstalledToolkit(), CG_CUDA_TOOLKIT_DIR, "/usr/local/cuda"};
  for (const std::string &root : roots) {
    std::string path = (root + "/" + file).str();
    if (!root.empty() && llvm::sys::fs::exists(path))
      return path;
  }
  return std::nullopt;
}

std::unique_ptr<llvm::TargetMachine>
cg::createTargetMachine(NVVM::NVVMTargetAttr target, Operation *op) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  llvm::Triple triple(target.getTriple());
  std::string error;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!backend) {
    emitError(op->getLoc()) << error;
    return nullptr;
  }
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, target.getChip(), target.getFeatures(), llvm::TargetOptions(),
      /*RM=*/std::nullopt, /*CM=*/std::nullopt,
      *llvm::CodeGenOpt::getLevel(target.getO())));
}

gpu::ObjectAttr cg::getObject(NVVM::NVVMTargetAttr target,
                              gpu::CompilationTarget format,
                              StringRef contents) {
  return gpu::ObjectAttr::get(target, format,
                              StringAttr::get(target.getContext(), contents));
}

LogicalResult cg::deriveObjects(ModuleOp module, gpu::CompilationTarget from,
                                gpu::CompilationTarget to,
                                Translation translate) {
  auto derive = [&](gpu::BinaryOp binary) -> LogicalResult {
    auto existing = binary.getObjects().getAsRange<gpu::ObjectAttr>();
    SmallVector<Attribute> objects(existing);
    for (gpu::ObjectAttr source : existing) {
      auto target = dyn_cast<NVVM::NVVMTargetAttr>(source.getTarget());
      if (!target || source.getFormat() != from ||
          llvm::any_of(existing, [&](gpu::ObjectAttr other) {
            return other.getTarget() == target && other.getFormat() == to;
          }))
        continue;
      FailureOr<std::string> contents =
          translate(binary, target, source.getObject());
      if (failed(contents))
        return failure();
      objects.push_back(getObject(target, to, *contents));
    }
    binary.setObjectsAttr(ArrayAttr::get(module.getContext(), objects));
    return success();
  };
  return failableParallelForEach(
      module.getContext(), llvm::to_vector(module.getOps<gpu::BinaryOp>()),
      derive);
}
