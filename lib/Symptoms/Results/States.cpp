#include "States.h"

#include "Support/Walk.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "Llvm/Objects.h"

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
      return known->second;
  }
  if (whole)
    known->second =
        States(*whole).findDeclaration(name, whole->countPassed() + 1);
  return known->second;
}

static bool callsMathLibrary(Operation *root) {
  return root && anyOp(root, [](Operation *op) {
           auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
           return function && function.isExternal() &&
                  (function.getName().starts_with("__nv_") ||
                   function.getName().starts_with("__ocml_"));
         });
}

size_t States::findLibraryCode() {
  if (firstWithLibrary)
    return *firstWithLibrary;
  auto hasBinaries = [&](size_t state) {
    return !collectBinaries(trace.getIR(state).get()).empty();
  };
  auto linked = hasBinaries(changed.back())
                    ? llvm::partition_point(changed, std::not_fn(hasBinaries))
                    : changed.end();
  bool links = linked != changed.begin() && linked != changed.end() &&
               callsMathLibrary(trace.getIR(linked[-1]).get());
  firstWithLibrary = links ? *linked : trace.countPassed() + 1;
  return *firstWithLibrary;
}
