#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Overlaps.h"

namespace cg {
#define GEN_PASS_DEF_MARKNOALIASPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether a write through one of two buffers of a function may change what the
/// other holds.
static bool mayInterfere(Value first, Value second, const CallSites &callSites,
                         Overlaps &overlaps) {
  auto a = dyn_cast<BlockArgument>(getRootBuffer(first));
  auto b = dyn_cast<BlockArgument>(getRootBuffer(second));
  auto function =
      a && b ? dyn_cast<func::FuncOp>(a.getOwner()->getParentOp()) : nullptr;
  if (!function || a.getOwner() != &function.front() ||
      b.getOwner() != a.getOwner())
    return overlaps.mayOverlap(first, second);
  if (getAccess(function, a.getArgNumber()) == Access::Read &&
      getAccess(function, b.getArgNumber()) == Access::Read)
    return false;
  return overlaps.mayOverlap(a, b) ||
         llvm::any_of(callSites.of(function), [&](func::CallOp call) {
           // Only an entry function knows all about its own arguments.
           return !call->getParentOfType<func::FuncOp>().isPublic() ||
                  overlaps.mayOverlap(call.getOperand(a.getArgNumber()),
                                      call.getOperand(b.getArgNumber()));
         });
}

/// The arguments of `launch` that are buffers and that no other interferes
/// with.
static llvm::BitVector findUnaliased(gpu::LaunchFuncOp launch,
                                     const CallSites &callSites,
                                     Overlaps &overlaps) {
  OperandRange operands = launch.getKernelOperands();
  llvm::BitVector unaliased(operands.size());
  for (auto [index, operand] : llvm::enumerate(operands))
    unaliased[index] = isa<MemRefType>(operand.getType());
  SmallVector<unsigned> buffers(unaliased.set_bits());
  for (unsigned first : buffers)
    for (unsigned second : buffers)
      if (first != second &&
          mayInterfere(operands[first], operands[second], callSites, overlaps))
        unaliased.reset(first);
  return unaliased;
}

namespace {
struct MarkNoAlias final : cg::impl::MarkNoAliasPassBase<MarkNoAlias> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    CallSites callSites(module);
    Overlaps overlaps;
    SymbolTableCollection symbols;
    llvm::MapVector<gpu::GPUFuncOp, llvm::BitVector> kernels;
    module.walk([&](gpu::LaunchFuncOp launch) {
      auto kernel =
          symbols.lookupSymbolIn<gpu::GPUFuncOp>(module, launch.getKernel());
      if (!kernel)
        return;
      llvm::BitVector unaliased = findUnaliased(launch, callSites, overlaps);
      kernels.try_emplace(kernel, unaliased).first->second &= unaliased;
    });
    for (auto &[kernel, unaliased] : kernels)
      for (unsigned index : unaliased.set_bits())
        kernel.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                          UnitAttr::get(&getContext()));
  }
};
} // namespace
