#include "States.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

/// The function of this name that a module defines, of any dialect.
static Operation *findDefinition(Operation *root, StringRef name) {
  Operation *found = nullptr;
  root->walk([&](FunctionOpInterface function) {
    if (function.getName() == name &&
        isa_and_present<ModuleOp>(function->getParentOp()))
      found = function;
  });
  return found;
}

std::optional<interp::EntryDeclaration> States::findDeclaration(StringRef name,
                                                                size_t state) {
  auto [known, isNew] = declarations.try_emplace(name);
  if (!isNew)
    return known->second;
  for (size_t earlier : llvm::reverse(changed)) {
    SharedIR root = earlier < state ? trace.getIR(earlier) : nullptr;
    if (!root)
      continue;
    Operation *definition = findDefinition(root.get(), name);
    auto function = dyn_cast_if_present<func::FuncOp>(definition);
    if (function && function.isPublic())
      known->second = {function.getFunctionType(), function.getArgAttrsAttr(),
                       function.getResAttrsAttr()};
    if (function || !definition)
      break;
  }
  return known->second;
}
