#include "Import.h"

#include "Objects.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/LLVMIRToNVVMTranslation.h"
#include "mlir/Target/LLVMIR/Import.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace mlir;
using namespace cg;

/// Until an early pass of the optimizer answers them, libdevice has calls that
/// ask for its settings by name. Those that are not known are 0.
static void answerReflection(llvm::Module &module, Attribute target) {
  auto nvidia = dyn_cast<NVVM::NVVMTargetAttr>(target);
  if (!nvidia)
    return;
  llvm::StringMap<uint64_t> settings;
  unsigned chip = 0;
  nvidia.getChip().drop_until(llvm::isDigit).consumeInteger(10, chip);
  settings["__CUDA_ARCH"] = chip * uint64_t{10};
  if (auto *flag = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
          module.getModuleFlag("nvvm-reflect-ftz")))
    settings["__CUDA_FTZ"] = flag->getZExtValue();
  for (StringRef name : {"__nvvm_reflect", "llvm.nvvm.reflect"}) {
    llvm::Function *reflect = module.getFunction(name);
    if (!reflect)
      continue;
    for (llvm::User *user : llvm::make_early_inc_range(reflect->users())) {
      auto *call = dyn_cast<llvm::CallInst>(user);
      StringRef setting;
      if (!call || call->arg_size() != 1 || !call->getType()->isIntegerTy() ||
          !llvm::getConstantStringInfo(call->getArgOperand(0), setting))
        continue;
      call->replaceAllUsesWith(
          llvm::ConstantInt::get(call->getType(), settings.lookup(setting)));
      call->eraseFromParent();
    }
  }
}

static OwningOpRef<ModuleOp> importObject(gpu::ObjectAttr object) {
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> module =
      expectedToOptional(llvm::parseBitcodeFile(
                             {object.getObject().getValue(), ""}, llvmContext))
          .value_or(nullptr);
  if (!module || llvm::verifyModule(*module))
    return nullptr;
  answerReflection(*module, object.getTarget());
  MLIRContext *context = object.getContext();
  DialectRegistry importers;
  importers.insert<DLTIDialect, ROCDL::ROCDLDialect>();
  registerLLVMDialectImport(importers);
  registerNVVMDialectImport(importers);
  context->appendDialectRegistry(importers);
  for (StringRef name : importers.getDialectNames())
    context->getOrLoadDialect(name);
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  return translateLLVMIRToModule(
      std::move(module), context, /*emitExpensiveWarnings=*/false,
      /*dropDICompositeTypeElements=*/true, /*loadAllDialects=*/false);
}

/// The interpreter tells ops apart by their locations. Without debug
/// information, all that is known of each is the kernel that it is in.
static void locateOps(gpu::GPUModuleOp kernels) {
  Builder builder(kernels.getContext());
  int64_t count = 0;
  kernels.getBody()->walk([&](Operation *op) {
    auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
    op->setLoc(FusedLoc::get(kernels.getContext(),
                             place && place.getLine() ? op->getLoc()
                                                      : kernels.getLoc(),
                             builder.getIndexAttr(count++)));
  });
}

void cg::importBitcode(ModuleOp root) {
  for (gpu::BinaryOp binary : collectBinaries(root)) {
    gpu::ObjectAttr object = findBitcode(binary);
    OwningOpRef<ModuleOp> imported = object ? importObject(object) : nullptr;
    if (!imported)
      continue;
    OpBuilder builder(binary);
    auto kernels =
        gpu::GPUModuleOp::create(builder, binary.getLoc(), binary.getName(),
                                 builder.getArrayAttr(object.getTarget()));
    kernels->setAttr(importedAttrName, builder.getUnitAttr());
    kernels.getBody()->getOperations().splice(
        kernels.getBody()->end(), imported->getBody()->getOperations());
    for (auto function : kernels.getOps<LLVM::LLVMFuncOp>())
      if (llvm::is_contained(
              {LLVM::CConv::PTX_Kernel, LLVM::CConv::AMDGPU_KERNEL},
              function.getCConv()))
        function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                          builder.getUnitAttr());
    locateOps(kernels);
    markSpeculatedLoads(kernels);
    binary.erase();
  }
}
