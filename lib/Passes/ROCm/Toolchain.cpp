#include "Toolchain.h"

#include "Passes/ROCm/ToolchainConfig.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace cg;

/// Empty if the variable is not set.
static std::string inRocmPath(StringRef folder) {
  std::optional<std::string> root = llvm::sys::Process::GetEnv("ROCM_PATH");
  return root ? (*root + "/" + folder).str() : "";
}

std::optional<std::string> cg::findDeviceLibrary(StringRef folder,
                                                 StringRef file) {
  return findToolchainFile(file, folder,
                           {inRocmPath("amdgcn/bitcode"),
                            CG_ROCM_DEVICE_LIBRARY_DIR,
                            "/opt/rocm/amdgcn/bitcode"});
}

std::optional<std::string> cg::findLinker(StringRef folder) {
  std::optional<std::string> path = findToolchainFile(
      "ld.lld", folder,
      {CG_LLVM_BINARY_DIR, inRocmPath("llvm/bin"), "/opt/rocm/llvm/bin"});
  if (!path && folder.empty())
    if (llvm::ErrorOr<std::string> onPath =
            llvm::sys::findProgramByName("ld.lld"))
      return *onPath;
  return path;
}

std::optional<Backend> cg::getAmdBackend(Attribute target) {
  auto rocdl = dyn_cast<ROCDL::ROCDLTargetAttr>(target);
  if (!rocdl)
    return std::nullopt;
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUAsmPrinter();
  });
  return Backend{rocdl.getTriple(), rocdl.getChip(), rocdl.getFeatures(),
                 rocdl.getO()};
}
