#include "Names.h"

#include "Passes/Plan/LoopRoles.h"
#include "Passes/Preprocess/Producers.h"

using namespace mlir;
using namespace cg;

static StringRef describeElementwise(linalg::GenericOp op) {
  if (onlyMovesElements(op)) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    if (op.isScalar(op.getDpsInputOperand(0)))
      return "fill";
    if (hasWindow(op))
      return "img2col";
    if (maps[0] == maps[1])
      return "copy";
    return maps[0].isPermutation() ? "transpose" : "broadcast";
  }
  Operation *last =
      op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (op.getNumDpsInputs() == 0 && isa_and_nonnull<scf::IfOp>(last))
    return "pad";
  return isa_and_nonnull<tensor::ExtractOp>(last) ? "gather" : "elementwise";
}

static StringRef describeKind(linalg::GenericOp op) {
  if (op.getNumReductionLoops() == 0)
    return describeElementwise(op);
  std::optional<Contraction> contraction =
      matchContraction(op, /*allowsZeroPoints=*/true);
  if (hasWindow(op))
    return contraction        ? "conv"
           : sumsProducts(op) ? "depthwise_conv"
                              : "pooling";
  if (!contraction)
    return "reduction";
  auto isBatch = [&](unsigned loop) {
    return op.getMatchingIndexingMap(contraction->lhs).isFunctionOfDim(loop) &&
           op.getMatchingIndexingMap(contraction->rhs).isFunctionOfDim(loop);
  };
  return llvm::any_of(getParallelLoops(op), isBatch) ? "batch_matmul"
                                                     : "matmul";
}

std::string cg::describeExtents(ArrayRef<int64_t> extents) {
  std::string text;
  for (int64_t extent : extents) {
    text += text.empty() ? "_" : "x";
    text += ShapedType::isDynamic(extent) ? "D" : std::to_string(extent);
  }
  return text;
}

std::string cg::describeDispatch(linalg::GenericOp root) {
  return describeKind(root).str() + describeExtents(root.getStaticLoopRanges());
}

StringRef cg::getDispatchName(func::CallOp call) {
  auto name = call->getAttrOfType<StringAttr>(dispatchNameAttrName);
  return name ? name.getValue() : call.getCallee();
}

static std::vector<std::string> getNamesOfCalls(func::FuncOp kernel) {
  std::vector<std::string> names;
  kernel->getParentOp()->walk([&](func::CallOp call) {
    if (call.getCallee() == kernel.getName())
      names.push_back(getDispatchName(call).str());
  });
  if (names.empty())
    names.push_back(kernel.getName().str());
  return names;
}

std::vector<std::string> cg::getDispatchNames(Operation *symbol) {
  Operation *module = symbol->getParentOp();
  if (!module->hasAttr(CgDialect::targetAttrName))
    return {};
  if (auto function = dyn_cast<func::FuncOp>(symbol)) {
    return containsOp<gpu::LaunchOp>(function) ? getNamesOfCalls(function)
                                               : std::vector<std::string>();
  }
  std::vector<std::string> names;
  if (!isa<gpu::GPUModuleOp, gpu::BinaryOp>(symbol))
    return names;
  module->walk([&](gpu::LaunchFuncOp launch) {
    auto host = launch->getParentOfType<func::FuncOp>();
    if (!host ||
        launch.getKernelModuleName() != SymbolTable::getSymbolName(symbol))
      return;
    if (host.isPublic())
      names.push_back(launch.getKernelName().str());
    else
      llvm::append_range(names, getNamesOfCalls(host));
  });
  return names;
}
