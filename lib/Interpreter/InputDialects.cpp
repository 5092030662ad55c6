#include "cg/Interpreter/Interpreter.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace cg::interp {

/// A tool that embeds the interpreter need not register these.
constexpr std::array importPasses = {"cg-import-iree", "cg-import-rocmlir",
                                     "cg-fill-elided"};

constexpr llvm::StringLiteral tosaPipeline =
    "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor)";

static bool hasTosaOps(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return op->getName().getDialectNamespace() == "tosa"
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult runPipeline(ModuleOp module, StringRef pipeline) {
  PassManager manager(module->getName());
  return success(succeeded(parsePassPipeline(pipeline, manager)) &&
                 succeeded(manager.run(module)));
}

OwningOpRef<ModuleOp> convertInputDialects(Operation *root) {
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
  if (hasTosaOps(*module) && failed(runPipeline(*module, tosaPipeline)))
    return nullptr;
  return module;
}

} // namespace cg::interp
