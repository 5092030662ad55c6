#include "Passes.h"

#include "Dialect/Targets.h"

namespace cg {
#define GEN_PASS_DEF_SETTARGETPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Moves the contents of the plain modules nested in `module` into it.
static LogicalResult flattenNestedModules(ModuleOp module) {
  for (auto nested : llvm::make_early_inc_range(module.getOps<ModuleOp>())) {
    if (failed(flattenNestedModules(nested)))
      return failure();
    SymbolTable symbols(module);
    for (auto symbol : nested.getOps<SymbolOpInterface>()) {
      Operation *other = symbols.lookup(symbol.getName());
      if (other && other != nested)
        return emitError(symbol.getLoc())
               << "two modules define '" << symbol.getName()
               << "'; compile them separately";
    }
    // These allow what the module holds.
    for (StringRef name : {gpu::GPUDialect::getContainerModuleAttrName(),
                           StringRef("transform.with_named_sequence")})
      if (Attribute attr = nested->getAttr(name))
        module->setAttr(name, attr);
    module.getBody()->getOperations().splice(nested->getIterator(),
                                             nested.getBody()->getOperations());
    nested.erase();
  }
  return success();
}

namespace {
struct SetTarget final : cg::impl::SetTargetPassBase<SetTarget> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!findTarget(arch)) {
      emitError(module.getLoc()) << describeUnknownArch(arch);
      return signalPassFailure();
    }
    if (failed(flattenNestedModules(module)))
      return signalPassFailure();
    module->setAttr(CgDialect::targetAttrName,
                    TargetAttr::get(&getContext(), arch));
  }
};
} // namespace
