#include "Toolchain.h"

#include "Passes/CUDA/ToolkitConfig.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace cg;

/// Where an installation keeps its copies of libdevice and ptxas.
static std::string getInstalledToolkit() {
  std::string program = llvm::sys::fs::getMainExecutable("", nullptr);
  return (llvm::sys::path::parent_path(program) + "/../lib/cg/cuda").str();
}

std::optional<std::string> cg::findInToolkit(StringRef toolkit,
                                             StringRef file) {
  return findToolchainFile(
      file, toolkit,
      {llvm::sys::Process::GetEnv("CUDA_HOME").value_or(""),
       getInstalledToolkit(), CG_CUDA_TOOLKIT_DIR, "/usr/local/cuda"});
}

std::optional<Backend> cg::getNvidiaBackend(Attribute target) {
  auto nvvm = dyn_cast<NVVM::NVVMTargetAttr>(target);
  if (!nvvm)
    return std::nullopt;
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  return Backend{nvvm.getTriple(), nvvm.getChip(), nvvm.getFeatures(),
                 nvvm.getO()};
}
