#include "Foreign/Leftovers.h"
#include "Foreign/Passes.h"
#include "Foreign/Syntax/ForeignTypes.h"
#include "Iree.h"
#include "Support/Walk.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

namespace cg {
#define GEN_PASS_DEF_IMPORTIREEPASS
#include "Foreign/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LaunchFacts getLaunchFacts(func::FuncOp function) {
  LaunchFacts facts;
  for (Operation *exported : findExports(function)) {
    if (!facts.workgroupSize)
      facts.workgroupSize = getStatedWorkgroupSize(exported);
    if (Attribute lanes = exported->getAttr("subgroup_size"))
      function->setAttr("subgroup_size", lanes);
    if (!facts.sharedBytes)
      facts.sharedBytes = getIntegerAttr(exported, "workgroup_local_memory");
    if (!facts.countRegion && !exported->getRegion(0).empty() &&
        findOps(exported, OpKind::CountPlaceholder).empty())
      facts.countRegion = &exported->getRegion(0);
  }
  if (!facts.workgroupSize)
    facts.workgroupSize = getStatedWorkgroupSize(function);
  return facts;
}

/// Removes what hoisting and sinking have left unused.
static void removeUnused(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    bool isScalar =
        op->getNumResults() == 1 && op->getResult(0).getType().isIntOrIndex();
    if ((isScalar || isa<bufferization::ToTensorOp, tensor::EmptyOp,
                         tensor::ExtractSliceOp>(op)) &&
        isOpTriviallyDead(op))
      op->erase();
  });
}

static LogicalResult importDispatch(func::FuncOp function, LaunchFacts facts) {
  removeGlobalMemorySpaces(function);
  // A barrier to folding means nothing to the steps that follow.
  for (Operation *barrier : findOps(function, OpKind::Barrier)) {
    barrier->replaceAllUsesWith(barrier->getOperands());
    barrier->erase();
  }
  {
    Prologue prologue(function);
    if (failed(convertScalars(function, prologue, facts)) ||
        failed(convertBindings(function, prologue)) ||
        failed(removeBufferDescriptors(function)))
      return failure();
    resolveWorkgroupLoops(function);
    if (failed(wrapInLaunch(function, prologue, facts)))
      return failure();
  }
  removeUnused(function);
  return success();
}

static bool isDispatch(func::FuncOp function) {
  using enum OpKind;
  if (function.isExternal())
    return false;
  return function->hasAttr(workgroupSizeAttrName) ||
         function->hasAttr(workgroupCountAttrName) ||
         llvm::any_of(function.getArgumentTypes(),
                      [](Type type) { return getDispatchTensor(type); }) ||
         !findOps(function, {Subspan, StreamSubspan, ConstantLoad, WorkgroupId,
                             WorkgroupCount, WorkgroupSize, WorkloadOrdinal,
                             AssumeInt, BufferLoad, BufferStore})
              .empty() ||
         anyOp(function, isWorkgroupLoop) ||
         (needsLaunch(function) && !findExports(function).empty());
}

namespace {
struct ImportIree final : cg::impl::ImportIreePassBase<ImportIree> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    if (isForInterpreter)
      registry.insert<LLVM::LLVMDialect, spirv::SPIRVDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(refuseUnreadOps(module)))
      return signalPassFailure();
    selectVariants(module);
    convertFunctions(module);
    for (func::FuncOp function : listOps<func::FuncOp>(module))
      if (failed(refusePendingSwizzles(function)))
        return signalPassFailure();
    if (isForInterpreter) {
      raiseLoweredKernels(module);
      if (failed(launchSpirvKernels(module, getLaunchFacts)))
        return signalPassFailure();
      module.walk([](func::FuncOp function) {
        if (isDispatch(function))
          runUndistributedOpsOnce(function, getLaunchFacts(function));
      });
    }
    if (failed(shareStoredTensors(module)) ||
        failed(inlineDispatches(module)) ||
        failed(expandOps(module, isForInterpreter)))
      return signalPassFailure();
    unwrapEntryPoints(module);
    convertGlobals(module);
    bool anyFailed = false;
    module.walk([&](func::FuncOp function) {
      LaunchFacts facts = getLaunchFacts(function);
      addTuningHints(function, facts);
      if (!isDispatch(function))
        return;
      if (isForInterpreter)
        keepCheckedLoads(function);
      anyFailed |= failed(importDispatch(function, facts));
    });
    if (anyFailed || failed(convertChecks(module)) ||
        failed(unwrapExecutables(module)) ||
        failed(refuseLeftovers(module, Origin::Iree,
                               isForInterpreter ? StringRef(sharedTensorOpName)
                                                : "")))
      signalPassFailure();
  }

  bool isForInterpreter = false;
};
} // namespace

std::unique_ptr<Pass> cg::createImportIreeForInterpreter() {
  auto pass = std::make_unique<ImportIree>();
  pass->isForInterpreter = true;
  return pass;
}
