#include "Alignment.h"

#include "Dialect/Targets.h"
#include "Support/Sources.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

uint64_t AlignmentAnalysis::ofElement(Value buffer, Value index) {
  uint64_t bytes = getByteSize(getElementTypeOrSelf(buffer));
  return std::max(
      llvm::MinAlign(ofBase(buffer), divisibility.of(index) * bytes),
      llvm::MinAlign(bytes, maxAccessBytes));
}

uint64_t AlignmentAnalysis::ofBase(Value buffer) {
  auto getSources = [&](Value view) {
    // The placeholder ends a cycle of calls.
    bases[view] = 1;
    SmallVector<Value> sources = getDefiningOperands(view);
    if (auto argument = dyn_cast<BlockArgument>(view);
        argument && argument.getOwner()->isEntryBlock())
      for (func::CallOp call : callSites.of(argument.getOwner()->getParentOp()))
        sources.push_back(call.getOperand(argument.getArgNumber()));
    llvm::erase_if(sources, [](Value source) {
      return !isa<BaseMemRefType>(source.getType());
    });
    return sources;
  };
  return lookUpOrCompute(bases, buffer, getSources,
                         [&](Value view) { return computeBase(view); });
}

uint64_t AlignmentAnalysis::computeBase(Value buffer) {
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return ofArgument(argument);
  return TypeSwitch<Operation *, uint64_t>(buffer.getDefiningOp())
      .Case([&](memref::AllocOp) { return maxAccessBytes; })
      .Case([&](memref::GetGlobalOp op) {
        return op->getParentOfType<gpu::LaunchOp>() ? 1 : maxAccessBytes;
      })
      .Case([&](memref::ViewOp op) {
        return std::min(ofBase(op.getSource()),
                        divisibility.of(op.getByteShift()));
      })
      .Case<memref::CastOp, memref::CollapseShapeOp, memref::ExpandShapeOp,
            memref::SubViewOp, memref::ReinterpretCastOp,
            memref::ExtractStridedMetadataOp, memref::AssumeAlignmentOp>(
          [&](auto op) { return ofBase(op->getOperand(0)); })
      .Default([](Operation *) { return 1; });
}

uint64_t AlignmentAnalysis::ofArgument(BlockArgument argument) {
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!function || !argument.getOwner()->isEntryBlock())
    return 1;
  // The launcher allocates each buffer by itself, and places a view of a
  // binding as its offset says.
  uint64_t alignment = maxAccessBytes;
  if (BindingOp binding = findBinding(argument))
    alignment = std::min({alignment, binding.getAlignment(),
                          divisibility.of(binding.getOffset())});
  for (func::CallOp call : callSites.of(function))
    alignment =
        std::min(alignment, ofBase(call.getOperand(argument.getArgNumber())));
  return alignment;
}
