#include "Passes.h"

#include "Toolchain.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/TargetParser.h"

namespace cg {
#define GEN_PASS_DEF_TRANSLATEROCDLTOLLVMPASS
#include "Passes/ROCm/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The device libraries read their settings from constants.
static void defineLibrarySettings(llvm::Module &module,
                                  ROCDL::ROCDLTargetAttr target,
                                  unsigned abiVersion) {
  llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(target.getChip());
  bool isFast = target.hasFastMath();
  const std::pair<StringRef, unsigned> settings[] = {
      {"__oclc_ABI_version", abiVersion},
      {"__oclc_ISA_version", isa.Major * 1000 + isa.Minor * 100 + isa.Stepping},
      {"__oclc_correctly_rounded_sqrt32", target.hasCorrectSqrt() && !isFast},
      {"__oclc_daz_opt", target.hasDaz() || isFast},
      {"__oclc_finite_only_opt", target.hasFiniteOnly() || isFast},
      {"__oclc_unsafe_math_opt", target.hasUnsafeMath() || isFast},
      {"__oclc_wavefrontsize64", target.hasWave64()}};
  for (auto [name, value] : settings) {
    llvm::GlobalVariable *global = module.getGlobalVariable(name);
    if (!global || !global->isDeclaration())
      continue;
    global->setInitializer(
        llvm::ConstantInt::get(global->getValueType(), value));
    global->setConstant(true);
    global->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

static LogicalResult linkDeviceLibraries(llvm::Module &module, StringRef folder,
                                         Location loc) {
  // The first calls into the second.
  for (auto [prefix, file] :
       {std::pair("__ocml_", "ocml.bc"), std::pair("__ockl_", "ockl.bc")}) {
    llvm::Function *needed = findUndefined(module, prefix);
    if (!needed)
      continue;
    std::optional<std::string> path = findDeviceLibrary(folder, file);
    if (!path)
      return emitError(loc)
             << "the kernel calls " << needed->getName() << ", but " << file
             << " was not found; install rocm-device-libs, or set ROCM_PATH";
    if (failed(linkLibrary(module, *path, loc)))
      return failure();
  }
  return success();
}

/// A `memref.alloca` without a memory space is in the flat address space, where
/// the backend has no stack.
static void movePrivateArrays(llvm::Function &function) {
  unsigned stack = function.getDataLayout().getAllocaAddrSpace();
  for (llvm::Instruction &instruction :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *flat = dyn_cast<llvm::AllocaInst>(&instruction);
    if (!flat || flat->getAddressSpace() == stack)
      continue;
    llvm::IRBuilder<> builder(flat);
    llvm::AllocaInst *moved = builder.CreateAlloca(flat->getAllocatedType(),
                                                   stack, flat->getArraySize());
    moved->setAlignment(flat->getAlign());
    flat->replaceAllUsesWith(
        builder.CreateAddrSpaceCast(moved, flat->getType()));
    flat->eraseFromParent();
  }
}

/// Upstream bounds a kernel of unknown workgroup size at 256 threads.
static void allowAnyWorkgroupSize(llvm::Function &kernel) {
  constexpr StringLiteral bounds = "amdgpu-flat-work-group-size";
  if (kernel.getFnAttribute(bounds).getValueAsString() == "1,256")
    kernel.addFnAttr(bounds, "1,1024");
}

namespace {
struct TranslateRocdlToLlvm final
    : cg::impl::TranslateRocdlToLlvmPassBase<TranslateRocdlToLlvm> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(translateToBitcode(
            getOperation(), getAmdBackend,
            std::bind_front(&TranslateRocdlToLlvm::complete, this))))
      signalPassFailure();
  }

  LogicalResult complete(llvm::Module &module, Attribute attribute,
                         Location loc) const {
    for (llvm::Function &function : module) {
      movePrivateArrays(function);
      allowAnyWorkgroupSize(function);
    }
    if (failed(linkDeviceLibraries(module, deviceLibraries, loc)))
      return failure();
    // The attribute's verifier allows only numbers.
    auto target = cast<ROCDL::ROCDLTargetAttr>(attribute);
    unsigned abiVersion = 0;
    target.getAbi().getAsInteger(10, abiVersion);
    defineLibrarySettings(module, target, abiVersion);
    module.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                         abiVersion);
    return success();
  }
};
} // namespace
