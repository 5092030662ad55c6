#include "InputDialects.h"

#include "Dialect/Unread.h"
#include "Support/Walk.h"
#include "cg/Interpreter/Interpreter.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/PassRegistry.h"
#include "Llvm/Import.h"

using namespace mlir;

namespace cg::interp {

static SmallVector<void (*)(OpPassManager &), 2> conversions;

void addInputConversion(void (*addPasses)(OpPassManager &)) {
  conversions.push_back(addPasses);
}

constexpr llvm::StringLiteral tosaPipeline =
    "func.func(tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,"
    "tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor)";

static bool isTosaOp(Operation *op) {
  return op->getName().getDialectNamespace() == "tosa";
}

OwningOpRef<ModuleOp> convertInputDialects(Operation *root) {
  // A pass would load dialects under ops that were read without them.
  if (auto part = root->getAttrOfType<StringAttr>(unreadPartAttrName)) {
    emitError(root->getLoc()) << "cannot interpret this IR, since "
                              << part.getValue() << " cannot be read here";
    return nullptr;
  }
  OwningOpRef<ModuleOp> module;
  if (auto original = dyn_cast<ModuleOp>(root)) {
    module = original.clone();
  } else {
    module = ModuleOp::create(root->getLoc());
    module->push_back(root->clone());
  }
  importBitcode(*module);
  PassManager inputs((*module)->getName()), tosa((*module)->getName());
  for (auto *addPasses : conversions)
    addPasses(inputs);
  if (!inputs.empty() && failed(inputs.run(*module)))
    return nullptr;
  if (!anyOp(*module, isTosaOp))
    return module;
  if (failed(parsePassPipeline(tosaPipeline, tosa)) ||
      failed(tosa.run(*module)))
    return nullptr;
  // The conversions leave the shapes that they have used up.
  module->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isTosaOp(op) && isOpTriviallyDead(op))
      op->erase();
  });
  return module;
}

} // namespace cg::interp
