#include "cg/Passes/CUDA/Passes.h"

#include "cg/Passes/CUDA/Toolchain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

namespace cg {
#define GEN_PASS_DEF_ASSEMBLECUBINPASS
#include "cg/Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// A file that lasts as long as this object.
class ScratchFile {
public:
  explicit ScratchFile(StringRef suffix)
      : error(llvm::sys::fs::createTemporaryFile("cg", suffix, path)),
        remover(path, /*deleteIt=*/!error) {}

  std::string read() const {
    auto buffer = llvm::MemoryBuffer::getFile(path);
    return buffer ? (*buffer)->getBuffer().str() : "";
  }

  SmallString<64> path;
  std::error_code error;

private:
  llvm::FileRemover remover;
};
} // namespace

static FailureOr<std::string> runPtxas(StringRef ptxas, gpu::BinaryOp binary,
                                       NVVM::NVVMTargetAttr target,
                                       StringRef ptx) {
  ScratchFile input("ptx"), output("cubin"), log("log");
  std::error_code error = input.error ? input.error : output.error;
  if (!error)
    error = llvm::errorToErrorCode(
        llvm::writeToOutput(input.path, [&](llvm::raw_ostream &os) {
          os << ptx;
          return llvm::Error::success();
        }));
  if (error || log.error)
    return emitError(binary.getLoc())
           << "cannot write a temporary file for ptxas: "
           << (error ? error : log.error).message();

  std::string problem;
  int status = llvm::sys::ExecuteAndWait(
      ptxas,
      {ptxas, "--gpu-name", target.getChip(), input.path, "-o", output.path},
      /*Env=*/std::nullopt,
      {StringRef(), StringRef(log.path), StringRef(log.path)},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  if (status == 0)
    return output.read();
  return emitError(binary.getLoc())
         << ptxas << " failed on '" << binary.getName() << "' ("
         << (status < 0 ? problem : "exit code " + std::to_string(status))
         << "); stop before this step with --emit=ptx to get its input\n"
         << StringRef(log.read()).trim().str();
}

namespace {
struct AssembleCubin final : cg::impl::AssembleCubinPassBase<AssembleCubin> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<std::string> ptxas = findInToolkit(toolkit, "bin/ptxas");
    if (ptxas &&
        failed(deriveObjects(getOperation(), gpu::CompilationTarget::Assembly,
                             gpu::CompilationTarget::Binary,
                             std::bind_front(runPtxas, StringRef(*ptxas)))))
      signalPassFailure();
  }
};
} // namespace
