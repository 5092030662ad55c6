// The --emit flag.

#ifndef CG_TOOLS_CGOPT_EMITACTION_H
#define CG_TOOLS_CGOPT_EMITACTION_H

#include "Emit/Emit.h"
#include "cg/Driver/OptMain.h"

namespace cg {

class EmitAction final : public FinalAction {
public:
  llvm::StringRef getFlag() const override { return "--emit"; }
  bool isRequested() const override { return artifact != Artifact::Mlir; }

  int run(mlir::Operation *root, llvm::raw_ostream &os,
          llvm::json::Object &) override {
    auto module = llvm::dyn_cast<mlir::ModuleOp>(root);
    if (!module)
      mlir::emitError(root->getLoc(), "--emit needs a builtin.module");
    return !module || mlir::failed(emitArtifact(module, artifact, os));
  }

private:
  llvm::cl::opt<Artifact> artifact{
      claimFlag("emit"), llvm::cl::desc("What -o gets"),
      llvm::cl::init(Artifact::Mlir), llvm::cl::cat(getFlagCategory()),
      llvm::cl::values(
          clEnumValN(Artifact::Mlir, "mlir", "The IR (default)"),
          clEnumValN(Artifact::Llvm, "llvm", "The kernels as LLVM IR"),
          clEnumValN(Artifact::Ptx, "ptx", "The kernels as PTX"),
          clEnumValN(Artifact::Cubin, "cubin", "The kernels as a cubin"),
          clEnumValN(Artifact::Amdgcn, "amdgcn", "The kernels as AMD assembly"),
          clEnumValN(Artifact::Hsaco, "hsaco",
                     "The kernels as an AMD code object"),
          clEnumValN(Artifact::Spirv, "spirv",
                     "The kernels as a SPIR-V binary"),
          clEnumValN(Artifact::Bundle, "bundle",
                     "Kernels and host programs, for cg-run"))};
};

} // namespace cg

#endif // CG_TOOLS_CGOPT_EMITACTION_H
