#include "Iree.h"
#include "Support/Walk.h"

using namespace mlir;
using namespace cg;

static StringRef getExportedName(Operation *op) {
  if (auto reference = op->getAttrOfType<FlatSymbolRefAttr>("function_ref"))
    return reference.getValue();
  return SymbolTable::getSymbolName(op);
}

void cg::selectVariants(ModuleOp module) {
  for (Operation *executable : findOps(module, OpKind::Executable)) {
    SmallVector<Operation *> variants = findOps(executable, OpKind::Variant);
    if (variants.size() < 2)
      continue;
    auto *cuda = llvm::find_if(variants, [](Operation *variant) {
      auto target = variant->getAttrOfType<OpaqueAttr>("target");
      return target && target.getAttrData().contains("\"cuda\"");
    });
    Operation *chosen = cuda == variants.end() ? variants.front() : *cuda;
    emitRemark(chosen->getLoc())
        << "of " << variants.size() << " variants, only @"
        << SymbolTable::getSymbolName(chosen).getValue() << " is taken";
    for (Operation *variant : variants)
      if (variant != chosen && variant->getParentOp() == executable)
        variant->erase();
  }
}

SmallVector<Operation *> cg::findExports(FunctionOpInterface function) {
  SmallVector<Operation *> exports;
  // A configuration is beside the function, and an export beside its module.
  for (Operation *level : {function.getOperation(), function->getParentOp()})
    if (Block *block = level->getBlock())
      for (Operation &op : *block)
        if (llvm::is_contained({OpKind::Export, OpKind::DispatchConfig},
                               getOpKind(&op)) &&
            getExportedName(&op) == function.getName())
          exports.push_back(&op);
  return exports;
}

/// What an export says stays with its function; a function without one is no
/// entry point.
static void inheritFromExports(func::FuncOp function, Operation *container) {
  SmallVector<Operation *> exports = findExports(function);
  if (exports.empty() && !findOps(container, OpKind::Export).empty())
    function.setPrivate();
  if (exports.empty())
    return;
  function.setPublic();
  auto inherit = [&](StringRef name, Attribute value) {
    if (value && !function->hasAttr(name))
      function->setAttr(name, value);
  };
  inherit("hal.executable.target", container->getAttr("target"));
  for (Operation *exported : exports)
    for (StringRef name :
         {"subgroup_size", "translation_info", "workgroup_size"})
      inherit(name, exported->getAttr(name));
}

/// Moves what `inner` holds before `position`, under names that are free there.
static LogicalResult hoistContents(ModuleOp inner, Operation *position,
                                   llvm::StringSet<> &taken) {
  for (Operation &op : *inner.getBody()) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (!symbol || !symbol.getNameAttr() ||
        taken.insert(symbol.getName()).second)
      continue;
    std::string name;
    for (int i = 0;
         name.empty() || inner.lookupSymbol(name) || !taken.insert(name).second;
         ++i)
      name = (symbol.getName() + "_" + Twine(i)).str();
    if (symbol.isPublic())
      emitRemark(op.getLoc())
          << "this second @" << symbol.getName() << " is named @" << name;
    if (failed(symbol.replaceAllSymbolUses(
            StringAttr::get(op.getContext(), name), inner)))
      return emitError(op.getLoc()) << "cannot rename @" << symbol.getName();
    symbol.setName(name);
  }
  position->getBlock()->getOperations().splice(
      position->getIterator(), inner.getBody()->getOperations());
  return success();
}

static LogicalResult unwrap(Operation *container, Operation *position,
                            llvm::StringSet<> &taken) {
  for (Operation &op : container->getRegion(0).front()) {
    OpKind kind = getOpKind(&op);
    if (auto inner = dyn_cast<ModuleOp>(op)) {
      for (auto function : inner.getOps<func::FuncOp>())
        if (!function.isExternal())
          inheritFromExports(function, container);
      if (failed(hoistContents(inner, position, taken)))
        return failure();
    } else if (kind == OpKind::Variant) {
      if (failed(unwrap(&op, position, taken)))
        return failure();
    } else if (kind != OpKind::Export && kind != OpKind::Interface) {
      return emitError(op.getLoc())
             << "'" << op.getName() << "' is not expected in an executable";
    }
  }
  return success();
}

LogicalResult cg::unwrapExecutables(ModuleOp module) {
  for (ModuleOp parent : listOps<ModuleOp>(module)) {
    llvm::StringSet<> taken;
    SmallVector<Operation *> containers;
    for (Operation &op : *parent.getBody()) {
      if (llvm::is_contained({OpKind::Executable, OpKind::Variant},
                             getOpKind(&op)))
        containers.push_back(&op);
      else if (auto name = op.getAttrOfType<StringAttr>(
                   SymbolTable::getSymbolAttrName()))
        taken.insert(name);
    }
    for (Operation *container : containers) {
      if (failed(unwrap(container, container, taken)))
        return failure();
      container->erase();
    }
  }
  module.walk([](Operation *op) {
    if (llvm::is_contained(
            {OpKind::Export, OpKind::DispatchConfig, OpKind::Interface},
            getOpKind(op)))
      op->erase();
  });
  return success();
}
