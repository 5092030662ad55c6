#include "RunnerPrograms.h"

#include "Runtime/RunnerLibrary.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace cg;

bool cg::isPrint(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto callee =
      call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
  return isa<gpu::PrintfOp, vector::PrintOp>(op) ||
         op->getName().getStringRef() == "spirv.CL.printf" ||
         (callee && callee.getLeafReference().getValue().contains("print"));
}

static bool needsRunner(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return function.isExternal() && RunnerFunction::find(function.getName());
  return isa<vector::PrintOp, gpu::HostRegisterOp>(op);
}

static bool needsCaller(Type argument) {
  auto shaped = dyn_cast<ShapedType>(argument);
  return shaped && (isa<VectorType>(argument) || !shaped.hasStaticShape());
}

SmallPtrSet<Operation *, 4> cg::findRunnerHelpers(ModuleOp module) {
  SmallPtrSet<Operation *, 4> helpers;
  if (!module || !anyOp(module, needsRunner))
    return helpers;
  SymbolTableCollection symbols;
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (callee && !callee.isExternal() && !callee->isAncestor(call) &&
        llvm::any_of(callee.getArgumentTypes(), needsCaller))
      helpers.insert(callee);
  });
  return helpers;
}
