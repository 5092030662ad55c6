// Finds the buffers that a kernel only reads, which need no race history.

#include "Aggregates.h"
#include "Races.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace cg::interp {

/// Whether the user of `use` leaves the memory as it is, and passes the memref
/// on through its results only.
static bool onlyReads(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<bufferization::ToTensorOp, LLVM::MaskedLoadOp, LLVM::masked_gather>(
          user))
    return true;
  if (auto copy = dyn_cast<NVVM::CpAsyncOp>(user))
    return &use == &copy.getSrcMutable();
  if (auto structured = dyn_cast<linalg::LinalgOp>(user))
    return structured.isDpsInput(&use);
  auto effectsOp = dyn_cast<MemoryEffectOpInterface>(user);
  if (!effectsOp || user->getNumRegions() ||
      user->hasTrait<OpTrait::IsTerminator>())
    return false;
  SmallVector<MemoryEffects::EffectInstance> effects;
  effectsOp.getEffects(effects);
  return llvm::none_of(effects, [&](MemoryEffects::EffectInstance &effect) {
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect()) &&
           (!effect.getValue() || effect.getValue() == use.get());
  });
}

/// The parameter that `use` is passed to, if it is a call of a known function.
static Value getCalleeParameter(OpOperand &use) {
  auto call = dyn_cast<func::CallOp>(use.getOwner());
  if (!call)
    return {};
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  if (!callee || callee.isExternal())
    return {};
  return callee.getArgument(use.getOperandNumber());
}

bool mayWrite(Value memref, Operation *scope) {
  llvm::SetVector<Value> aliases;
  aliases.insert(memref);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      if (next == 0 && !scope->isProperAncestor(use.getOwner()))
        continue;
      if (Value parameter = getCalleeParameter(use)) {
        aliases.insert(parameter);
        continue;
      }
      if (!onlyReads(use))
        return true;
      for (Value result : use.getOwner()->getResults())
        if (isa<BaseMemRefType>(result.getType()) ||
            holdsPointers(result.getType()))
          aliases.insert(result);
    }
  }
  return false;
}

} // namespace cg::interp
