// To LLVM, a load that races gives an undefined value, and does no other harm.
// So where it knows that an address is valid, it moves a load out from under
// its condition, and then threads that have no use for the value load it too.

#include "Import.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;

static bool isAtFixedSharedAddress(LLVM::LoadOp load) {
  constexpr unsigned sharedAddressSpace = 3;
  Operation *source = load.getAddr().getDefiningOp();
  while (isa_and_present<LLVM::GEPOp, LLVM::AddrSpaceCastOp>(source) &&
         llvm::all_of(source->getOperands().drop_front(), [](Value index) {
           return matchPattern(index, m_Constant());
         }))
    source = source->getOperand(0).getDefiningOp();
  auto global = dyn_cast_if_present<LLVM::AddressOfOp>(source);
  return global && global.getType().getAddressSpace() == sharedAddressSpace;
}

/// Whether another operand can make this one count for nothing.
static bool mayBeIgnored(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<LLVM::AndOp, LLVM::OrOp>(user))
    return getElementTypeOrSelf(use.get()).isInteger(1);
  if (auto branch = dyn_cast<BranchOpInterface>(user))
    return user->getNumSuccessors() > 1 &&
           branch.getSuccessorBlockArgument(use.getOperandNumber());
  return isa<LLVM::SelectOp>(user) && use.getOperandNumber() > 0;
}

/// Whether each thread that loads the value goes on to store it, branch on it
/// or pass it to a call.
static bool isSurelyUsed(LLVM::LoadOp load, PostDominanceInfo &order) {
  llvm::SetVector<Value> derived;
  derived.insert(load);
  for (size_t next = 0; next < derived.size(); ++next)
    for (OpOperand &use : derived[next].getUses()) {
      Operation *user = use.getOwner();
      if (mayBeIgnored(use) ||
          !order.postDominates(user->getBlock(), load->getBlock()))
        continue;
      if (auto jump = dyn_cast<LLVM::BrOp>(user))
        derived.insert(jump.getDest()->getArgument(use.getOperandNumber()));
      else if (!isMemoryEffectFree(user) || !user->getNumResults())
        return true;
      derived.insert_range(user->getResults());
    }
  return false;
}

void cg::markSpeculatedLoads(Operation *root) {
  PostDominanceInfo order;
  root->walk([&](LLVM::LoadOp load) {
    if (isAtFixedSharedAddress(load) && !isSurelyUsed(load, order))
      load->setAttr(speculatedAttrName, UnitAttr::get(load.getContext()));
  });
}
