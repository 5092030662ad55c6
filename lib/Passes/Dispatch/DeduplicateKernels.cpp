#include "Passes.h"

#include "Names.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Overlaps.h"

namespace cg {
#define GEN_PASS_DEF_DEDUPLICATEKERNELSPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether all that later passes learn from the operands of `call`, about
/// alignment and aliasing, follows from their types.
static bool passesPlainBuffers(func::CallOp call, Overlaps &overlaps) {
  SmallVector<Value> seen;
  for (Value operand : call.getOperands()) {
    if (!isa<BaseMemRefType>(operand.getType()))
      continue;
    if (overlaps.findBinding(getRootBuffer(operand)) ||
        llvm::any_of(seen, [&](Value other) {
          return overlaps.mayOverlap(other, operand);
        }))
      return false;
    seen.push_back(operand);
  }
  return true;
}

namespace {
struct DeduplicateKernels final
    : cg::impl::DeduplicateKernelsPassBase<DeduplicateKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    CallSites callSites(module);
    Overlaps overlaps;
    // By their attributes, which include the signature, less the name.
    DenseMap<Attribute, SmallVector<func::FuncOp>> originals;
    for (auto kernel :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
      ArrayRef<func::CallOp> calls = callSites.of(kernel);
      if (calls.empty() || kernel.getOps<gpu::LaunchOp>().empty() ||
          !llvm::all_of(calls, [&](func::CallOp call) {
            return passesPlainBuffers(call, overlaps);
          }))
        continue;
      NamedAttrList attrs(kernel->getAttrDictionary());
      attrs.erase(kernel.getSymNameAttrName());
      SmallVector<func::FuncOp> &alike =
          originals[attrs.getDictionary(&getContext())];
      auto *original = llvm::find_if(alike, [&](func::FuncOp other) {
        return OperationEquivalence::isRegionEquivalentTo(
            &kernel.getBody(), &other.getBody(),
            OperationEquivalence::IgnoreLocations);
      });
      if (original == alike.end()) {
        alike.push_back(kernel);
        continue;
      }
      for (func::CallOp call : calls) {
        call->setAttr(dispatchNameAttrName,
                      StringAttr::get(&getContext(), getDispatchName(call)));
        call.setCallee(original->getName());
      }
      kernel.erase();
    }
  }
};
} // namespace
