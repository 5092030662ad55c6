#include "Dialect/Unread.h"
#include "cg/Interpreter/Interpreter.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace cg::interp {

/// A tool that embeds the interpreter need not register these.
constexpr std::array importPasses = {"cg-import-iree", "cg-import-rocmlir",
                                     "cg-fill-elided",
                                     "cg-keep-tosa-special-values"};

constexpr llvm::StringLiteral tosaPipeline =
    "func.func(tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,"
    "tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor)";

static bool isTosaOp(Operation *op) {
  return op->getName().getDialectNamespace() == "tosa";
}

static bool hasTosaOps(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return isTosaOp(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult runPipeline(ModuleOp module, StringRef pipeline) {
  PassManager manager(module->getName());
  return success(succeeded(parsePassPipeline(pipeline, manager)) &&
                 succeeded(manager.run(module)));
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
  auto available = llvm::make_filter_range(importPasses, PassInfo::lookup);
  if (!available.empty() &&
      failed(runPipeline(
          *module, llvm::join(llvm::to_vector_of<StringRef>(available), ","))))
    return nullptr;
  if (!hasTosaOps(*module))
    return module;
  if (failed(runPipeline(*module, tosaPipeline)))
    return nullptr;
  // The conversions leave the shapes that they have used up.
  module->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isTosaOp(op) && isOpTriviallyDead(op))
      op->erase();
  });
  return module;
}

} // namespace cg::interp
