#include "Passes/Vulkan/Passes.h"

namespace cg {
#define GEN_PASS_DEF_MARKSIZESPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The least value that `operand` can have as an i32, if it is a size, a stride
/// or an offset of a buffer.
static std::optional<int64_t> getLeastAsSize(Value operand) {
  if (operand.getDefiningOp<memref::DimOp>())
    return 0;
  auto metadata = operand.getDefiningOp<memref::ExtractStridedMetadataOp>();
  if (!metadata || !operand.getType().isIndex())
    return std::nullopt;
  return llvm::is_contained(metadata.getSizes(), operand) ? 0 : INT32_MIN;
}

namespace {
struct MarkSizes final : cg::impl::MarkSizesPassBase<MarkSizes> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    // For each argument of a kernel, what all its launches agree on.
    llvm::MapVector<std::pair<gpu::GPUFuncOp, unsigned>, std::optional<int64_t>>
        sizes;
    getOperation().walk([&](gpu::LaunchFuncOp launch) {
      auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
          launch, launch.getKernel());
      if (!kernel)
        return;
      for (auto [index, operand] :
           llvm::enumerate(launch.getKernelOperands())) {
        std::optional<int64_t> least = getLeastAsSize(operand);
        auto &known = sizes.insert({{kernel, index}, least}).first->second;
        known = std::min(known, least);
      }
    });
    for (auto [argument, least] : sizes)
      if (least)
        argument.first.setArgAttr(
            argument.second, LLVM::LLVMDialect::getRangeAttrName(),
            LLVM::ConstantRangeAttr::get(&getContext(), APInt(64, *least),
                                         APInt(64, int64_t{INT32_MAX} + 1)));
  }
};
} // namespace
