#include "Inventions.h"

#include "Structure.h"
#include "llvm/ADT/SetOperations.h"

using namespace mlir;
using namespace cg;

/// Whether vectors, and whether tensors, are in the type of any function.
static DenseSet<TypeID>
findKindsInSignatures(StringRef ir, Syntax syntax,
                      const ContextFactory &makeContext) {
  DenseSet<TypeID> kinds;
  if (auto item =
          llvm::expectedToOptional(WorkItem::load(ir, syntax, makeContext)))
    for (Operation *op : collectOps((*item)->getRoot()))
      if (FunctionType signature = getFunctionType(op))
        for (Type type : llvm::concat<const Type>(signature.getInputs(),
                                                  signature.getResults()))
          if (isa<VectorType, TensorType>(type))
            kinds.insert(type.getTypeID());
  return kinds;
}

InventionGuard::InventionGuard(const Oracle &oracle, ContextFactory makeContext)
    : syntax(oracle.syntax), makeContext(std::move(makeContext)) {
  StringRef signature = oracle.reference.signature;
  if (oracle.reference.symptom == "error" &&
      (signature.contains("func' op ") || signature.ends_with("func]")))
    kinds = findKindsInSignatures(oracle.start.ir, syntax, this->makeContext);
}

bool InventionGuard::admits(const Case &candidate) const {
  return !kinds ||
         llvm::set_is_subset(
             findKindsInSignatures(candidate.ir, syntax, makeContext), *kinds);
}
