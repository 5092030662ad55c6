#include "Emit.h"

#include "HostTranslator.h"
#include "KernelBinaries.h"
#include "Support/Walk.h"
#include "cg/Emit/EntrySignature.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace mlir;
using namespace cg;

/// The kernels of `module`, and a host program for each entry function.
static FailureOr<Bundle> buildBundle(ModuleOp module) {
  KernelTable kernels;
  for (gpu::BinaryOp binary : listOps<gpu::BinaryOp>(module)) {
    FailureOr<KernelModule> compiled = getKernelModule(binary);
    if (failed(compiled))
      return failure();
    kernels.positions[binary] = kernels.modules.size();
    kernels.modules.push_back(std::move(*compiled));
  }

  Bundle bundle;
  SymbolTableCollection symbols;
  for (auto &[function, choice] : getEntryFunctions(module)) {
    auto program = HostTranslator(kernels, symbols).translateEntry(function);
    if (failed(program))
      return failure();
    program->isSelfCheck = choice.isSelfCheck;
    bundle.programs.push_back(std::move(*program));
  }
  if (bundle.programs.empty())
    return emitError(module.getLoc(),
                     "a bundle needs a public func.func to run")
           << (module.getOps<LLVM::LLVMFuncOp>().empty()
                   ? ""
                   : "; lower only the gpu.module to LLVM, not the host code");
  bundle.modules = std::move(kernels.modules);
  return bundle;
}

/// The first such object of each binary.
static FailureOr<SmallVector<StringRef>> getObjects(ModuleOp module,
                                                    Artifact artifact) {
  StringRef title = getObjectKind(artifact).title;
  SmallVector<StringRef> objects;
  for (gpu::BinaryOp binary : listOps<gpu::BinaryOp>(module)) {
    SmallVector<gpu::ObjectAttr> found = findObjects(binary, artifact);
    bool lacksPtxas = artifact == Artifact::Cubin &&
                      !findObjects(binary, Artifact::Ptx).empty();
    if (found.empty())
      return emitError(binary.getLoc())
             << "@" << binary.getName() << " holds no " << title
             << (lacksPtxas ? "; making one needs ptxas" : "");
    objects.push_back(found.front().getObject());
  }
  if (objects.empty())
    return emitError(module.getLoc())
           << "there is no serialized kernel to take the " << title
           << " from; that needs the IR after a GPU pipeline's last step";
  return objects;
}

using LlvmModules = SmallVector<std::unique_ptr<llvm::Module>>;

/// Before serialization, a `gpu.module` in the LLVM dialect will do.
static FailureOr<LlvmModules> getLlvmModules(ModuleOp module,
                                             llvm::LLVMContext &context) {
  LlvmModules modules;
  for (gpu::GPUModuleOp kernels : listOps<gpu::GPUModuleOp>(module)) {
    if (!kernels.getOps<gpu::GPUFuncOp>().empty())
      return emitError(kernels.getLoc())
             << "@" << kernels.getName() << " is not in the LLVM dialect yet";
    if (!modules.emplace_back(
            translateModuleToLLVMIR(kernels, context, kernels.getName())))
      return failure();
  }
  if (!modules.empty() && listOps<gpu::BinaryOp>(module).empty())
    return modules;
  auto objects = getObjects(module, Artifact::Llvm);
  if (failed(objects))
    return failure();
  for (StringRef bitcode : *objects)
    if (llvm::Error error =
            llvm::parseBitcodeFile({bitcode, "kernels"}, context)
                .moveInto(modules.emplace_back()))
      return emitError(module.getLoc(), toString(std::move(error)));
  return modules;
}

static LogicalResult emitLlvm(ModuleOp module, raw_ostream &os) {
  llvm::LLVMContext context;
  // Without a handler, an error in linking would end the process.
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *, void *) {});
  FailureOr<LlvmModules> modules = getLlvmModules(module, context);
  if (failed(modules))
    return failure();
  llvm::Module &linked = *modules->front();
  for (std::unique_ptr<llvm::Module> &other : llvm::drop_begin(*modules))
    if (llvm::Linker::linkModules(linked, std::move(other)))
      return emitError(module.getLoc(),
                       "the kernel modules cannot be written as "
                       "one, as they define the same name");
  linked.print(os, nullptr);
  return success();
}

LogicalResult cg::emitArtifact(ModuleOp module, Artifact artifact,
                               raw_ostream &os) {
  if (artifact == Artifact::Mlir) {
    module.print(os);
    return success();
  }
  if (artifact == Artifact::Llvm)
    return emitLlvm(module, os);
  if (artifact == Artifact::Bundle) {
    FailureOr<Bundle> bundle = buildBundle(module);
    if (succeeded(bundle))
      writeBundle(*bundle, os);
    return bundle;
  }
  const ObjectKind &kind = getObjectKind(artifact);
  auto objects = getObjects(module, artifact);
  if (failed(objects))
    return failure();
  if (!kind.isText && objects->size() > 1)
    return emitError(module.getLoc())
           << "a " << kind.title << " holds one kernel module, and there are "
           << objects->size() << "; use --emit=bundle";
  for (StringRef object : *objects)
    os << (kind.isText ? object.rtrim('\0') : object);
  return success();
}
