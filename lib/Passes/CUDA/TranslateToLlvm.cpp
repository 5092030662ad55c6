#include "cg/Passes/CUDA/Passes.h"

#include "cg/Passes/CUDA/Toolchain.h"
#include "cg/Passes/Support/Buffers.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"

namespace cg {
#define GEN_PASS_DEF_TRANSLATETOLLVMPASS
#include "cg/Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult linkLibdevice(llvm::Module &module, StringRef toolkit,
                                   Location loc) {
  auto needed = llvm::find_if(module, [](llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  });
  if (needed == module.end())
    return success();
  std::optional<std::string> path =
      findInToolkit(toolkit, "nvvm/libdevice/libdevice.10.bc");
  if (!path)
    return emitError(loc) << "the kernel calls " << needed->getName()
                          << ", but libdevice was not found; set CUDA_HOME";
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(*path, problem, module.getContext());
  if (!library)
    return emitError(loc) << "cannot read " << *path << ": "
                          << problem.getMessage();
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  auto hideLinked = [](llvm::Module &linked, const llvm::StringSet<> &names) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
      return !names.contains(value.getName());
    });
  };
  if (llvm::Linker::linkModules(module, std::move(library),
                                llvm::Linker::LinkOnlyNeeded, hideLinked))
    return emitError(loc) << "cannot link " << *path;
  return success();
}

/// convert-gpu-to-nvvm defines dynamic shared memory as an empty array, which
/// PTX takes for a static byte. It has to be an external declaration.
static void declareDynamicSharedMemory(llvm::Module &module) {
  for (llvm::GlobalVariable &global : module.globals()) {
    auto *array = dyn_cast<llvm::ArrayType>(global.getValueType());
    if (global.getAddressSpace() != NVVM::NVVMMemorySpace::Shared || !array ||
        array->getNumElements() != 0)
      continue;
    global.setInitializer(nullptr);
    global.setLinkage(llvm::GlobalValue::ExternalLinkage);
    global.setAlignment(std::max(global.getAlign().valueOrOne(),
                                 llvm::Align(sharedBufferAlignment)));
  }
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  bool off = machine.getOptLevel() == llvm::CodeGenOptLevel::None;
  builder
      .buildPerModuleDefaultPipeline(off ? llvm::OptimizationLevel::O0
                                         : llvm::OptimizationLevel::O2)
      .run(module, modules);
}

/// Names the first op that no step has lowered. The casts around such an op
/// come first in the IR, but say nothing about the cause.
static LogicalResult checkLowered(gpu::GPUModuleOp module) {
  WalkResult result = module.getBody()->walk([](Operation *op) -> WalkResult {
    if (isa<UnrealizedConversionCastOp>(op) ||
        isa_and_nonnull<LLVM::LLVMDialect, NVVM::NVVMDialect>(op->getDialect()))
      return WalkResult::advance();
    return emitError(op->getLoc())
           << "no step has lowered '" << op->getName() << "' of type "
           << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                op->getResultTypes());
  });
  return failure(result.wasInterrupted());
}

static FailureOr<std::string> translateToBitcode(gpu::GPUModuleOp op,
                                                 NVVM::NVVMTargetAttr target,
                                                 StringRef toolkit) {
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(target, op);
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      machine ? translateModuleToLLVMIR(op, context, op.getName()) : nullptr;
  if (!module)
    return failure();
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (failed(linkLibdevice(*module, toolkit, op.getLoc())))
    return failure();
  declareDynamicSharedMemory(*module);
  optimize(*module, *machine);
  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(*module, os);
  return bitcode;
}

namespace {
struct TranslateToLlvm final
    : cg::impl::TranslateToLlvmPassBase<TranslateToLlvm> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<std::pair<gpu::GPUModuleOp, SmallVector<Attribute>>> work;
    for (auto module : getOperation().getOps<gpu::GPUModuleOp>())
      if (ArrayAttr targets = module.getTargetsAttr();
          targets && llvm::all_of(targets, llvm::IsaPred<NVVM::NVVMTargetAttr>))
        work.push_back({module, {}});

    if (failed(failableParallelForEach(&getContext(), work, [&](auto &item) {
          return translate(item.first, item.second);
        })))
      return signalPassFailure();
    for (auto &[module, objects] : work) {
      OpBuilder builder(module);
      gpu::BinaryOp::create(builder, module.getLoc(), module.getName(),
                            /*offloadingHandler=*/nullptr, objects);
      module.erase();
    }
  }

  LogicalResult translate(gpu::GPUModuleOp module,
                          SmallVectorImpl<Attribute> &objects) {
    if (failed(checkLowered(module)))
      return failure();
    for (auto target :
         module.getTargetsAttr().getAsRange<NVVM::NVVMTargetAttr>()) {
      FailureOr<std::string> bitcode =
          translateToBitcode(module, target, toolkit);
      if (failed(bitcode))
        return failure();
      objects.push_back(
          getObject(target, gpu::CompilationTarget::Offload, *bitcode));
    }
    return success();
  }
};
} // namespace
