#include "Serialization.h"

#include "Passes/Kernel/Buffers.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVM/ModuleToObject.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "Llvm/Objects.h"
#include "Llvm/Optimizer.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace mlir;
using namespace cg;

namespace {
/// Reports LLVM's errors at a location, where LLVM would end the process.
class ReportingContext {
public:
  explicit ReportingContext(Location loc) : loc(loc) {
    context.setDiagnosticHandlerCallBack(report, this);
  }

  llvm::LLVMContext context;
  bool hasFailed = false;

private:
  static void report(const llvm::DiagnosticInfo *info, void *opaque) {
    if (info->getSeverity() != llvm::DS_Error)
      return;
    auto *self = static_cast<ReportingContext *>(opaque);
    std::string message;
    llvm::raw_string_ostream os(message);
    llvm::DiagnosticPrinterRawOStream printer(os);
    info->print(printer);
    emitError(self->loc) << "LLVM: " << StringRef(message).trim().str();
    self->hasFailed = true;
  }

  Location loc;
};
} // namespace

static std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const Backend &backend, Location loc) {
  llvm::Triple triple(backend.triple);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    emitError(loc) << error;
    return nullptr;
  }
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, backend.chip, backend.features, llvm::TargetOptions(),
      /*RM=*/std::nullopt, /*CM=*/std::nullopt,
      *llvm::CodeGenOpt::getLevel(backend.optLevel)));
}

static gpu::ObjectAttr
getObject(Attribute target, gpu::CompilationTarget format, StringRef contents) {
  return gpu::ObjectAttr::get(target, format,
                              StringAttr::get(target.getContext(), contents));
}

llvm::Function *cg::findUndefined(llvm::Module &module, StringRef prefix) {
  for (llvm::Function &function : module)
    if (function.isDeclaration() && function.getName().starts_with(prefix))
      return &function;
  return nullptr;
}

LogicalResult cg::linkLibrary(llvm::Module &module, StringRef path,
                              Location loc) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(path, problem, module.getContext());
  if (!library)
    return emitError(loc) << "cannot read " << path << ": "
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
    return emitError(loc) << "cannot link " << path;
  return success();
}

/// Accesses count on the alignment of shared buffers. And upstream defines
/// dynamic shared memory as an empty array, which a backend takes for a static
/// byte: it has to be an external declaration.
static void declareSharedMemory(llvm::Module &module) {
  constexpr unsigned sharedAddressSpace = 3;
  for (llvm::GlobalVariable &global : module.globals()) {
    if (global.getAddressSpace() != sharedAddressSpace)
      continue;
    global.setAlignment(std::max(global.getAlign().valueOrOne(),
                                 llvm::Align(sharedBufferAlignment)));
    auto *array = dyn_cast<llvm::ArrayType>(global.getValueType());
    if (array && array->getNumElements() == 0) {
      // Hopper's swizzled blocks are placed from this start.
      if (module.getTargetTriple().isNVPTX())
        global.setAlignment(llvm::Align(1024));
      global.setInitializer(nullptr);
      global.setLinkage(llvm::GlobalValue::ExternalLinkage);
    }
  }
}

/// Names the first op that no step has lowered. The casts around such an op
/// come first in the IR, but say nothing about the cause.
static LogicalResult checkLowered(gpu::GPUModuleOp module) {
  WalkResult result = module.getBody()->walk([](Operation *op) -> WalkResult {
    StringRef dialect = op->getName().getDialectNamespace();
    if (isa<UnrealizedConversionCastOp>(op) ||
        llvm::is_contained({"llvm", "nvvm", "rocdl"}, dialect))
      return WalkResult::advance();
    return emitError(op->getLoc())
           << "no step has lowered '" << op->getName() << "' of type "
           << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                op->getResultTypes());
  });
  return failure(result.wasInterrupted());
}

static FailureOr<std::string> makeBitcode(gpu::GPUModuleOp op, Attribute target,
                                          const Backend &backend,
                                          Completion complete) {
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(backend, op.getLoc());
  ReportingContext reporter(op.getLoc());
  std::unique_ptr<llvm::Module> module =
      machine ? translateModuleToLLVMIR(op, reporter.context, op.getName())
              : nullptr;
  if (!module)
    return failure();
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (failed(complete(*module, target, op.getLoc())))
    return failure();
  declareSharedMemory(*module);
  optimizeLlvm({op, target, *module}, *machine, backend.optLevel ? 2 : 0,
               /*runsSlpVectorizer=*/false);
  if (reporter.hasFailed)
    return failure();
  return writeBitcode(*module);
}

/// Runs on every item, so that each failing kernel is reported.
template <typename Items, typename Function>
static LogicalResult runOnAll(MLIRContext *context, Items &&items,
                              Function function) {
  std::atomic<bool> hasFailed = false;
  parallelForEach(context, items, [&](auto &item) {
    if (failed(function(item)))
      hasFailed = true;
  });
  return failure(hasFailed);
}

LogicalResult cg::translateToBitcode(ModuleOp module, BackendOf backendOf,
                                     Completion complete) {
  using Job = std::pair<gpu::GPUModuleOp, SmallVector<Attribute>>;
  SmallVector<Job> jobs;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (ArrayAttr targets = kernels.getTargetsAttr();
        targets && llvm::all_of(targets, backendOf))
      jobs.push_back({kernels, {}});

  auto translate = [&](Job &job) {
    auto &[kernels, objects] = job;
    if (failed(checkLowered(kernels)))
      return failure();
    for (Attribute target : kernels.getTargetsAttr()) {
      FailureOr<std::string> bitcode =
          makeBitcode(kernels, target, *backendOf(target), complete);
      if (failed(bitcode))
        return failure();
      objects.push_back(
          getObject(target, gpu::CompilationTarget::Offload, *bitcode));
    }
    return success();
  };
  if (failed(runOnAll(module.getContext(), jobs, translate)))
    return failure();
  for (auto &[kernels, objects] : jobs) {
    OpBuilder builder(kernels);
    gpu::BinaryOp::create(builder, kernels.getLoc(), kernels.getName(),
                          /*offloadingHandler=*/nullptr, objects);
    kernels.erase();
  }
  return success();
}

LogicalResult cg::deriveObjects(ModuleOp module, BackendOf backendOf,
                                gpu::CompilationTarget from,
                                gpu::CompilationTarget to,
                                Translation translate) {
  auto derive = [&](gpu::BinaryOp binary) {
    auto existing = binary.getObjects().getAsRange<gpu::ObjectAttr>();
    SmallVector<Attribute> objects(existing);
    for (gpu::ObjectAttr source : existing) {
      Attribute target = source.getTarget();
      std::optional<Backend> backend = backendOf(target);
      if (!backend || source.getFormat() != from ||
          llvm::any_of(existing, [&](gpu::ObjectAttr other) {
            return other.getTarget() == target && other.getFormat() == to;
          }))
        continue;
      FailureOr<std::string> contents =
          translate(binary, *backend, source.getObject());
      if (failed(contents))
        return failure();
      objects.push_back(getObject(target, to, *contents));
    }
    binary.setObjectsAttr(ArrayAttr::get(module.getContext(), objects));
    return success();
  };
  return runOnAll(module.getContext(),
                  llvm::to_vector(module.getOps<gpu::BinaryOp>()), derive);
}

static FailureOr<std::string>
makeAssembly(gpu::BinaryOp binary, const Backend &backend, StringRef bitcode) {
  auto emitHere = [&] { return emitError(binary.getLoc()); };
  ReportingContext reporter(binary.getLoc());
  llvm::Expected<std::unique_ptr<llvm::Module>> module =
      llvm::parseBitcodeFile({bitcode, binary.getName()}, reporter.context);
  if (!module)
    return emitHere() << "cannot read the bitcode of '" << binary.getName()
                      << "': " << llvm::toString(module.takeError());
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(backend, binary.getLoc());
  if (!machine)
    return failure();
  FailureOr<SmallString<0>> assembly =
      LLVM::ModuleToObject::translateModuleToISA(**module, *machine, emitHere);
  if (failed(assembly) || reporter.hasFailed)
    return failure();
  return std::string(*assembly);
}

LogicalResult cg::compileToAssembly(ModuleOp module, BackendOf backendOf) {
  return deriveObjects(module, backendOf, gpu::CompilationTarget::Offload,
                       gpu::CompilationTarget::Assembly, makeAssembly);
}
