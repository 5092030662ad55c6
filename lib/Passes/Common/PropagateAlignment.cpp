#include "cg/Passes/Common/Passes.h"

#include "cg/Dialect/Targets.h"
#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/Divisibility.h"
#include "cg/Passes/Support/Kernels.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_PROPAGATEALIGNMENTPASS
#include "cg/Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
class AlignmentAnalysis {
public:
  explicit AlignmentAnalysis(ModuleOp module) : callSites(module) {}

  /// The alignment in bytes of element `index` of a flat buffer.
  uint64_t ofElement(Value buffer, Value index) {
    uint64_t bytes = getByteSize(getElementTypeOrSelf(buffer));
    return std::max(
        llvm::MinAlign(ofBase(buffer), divisibility.of(index) * bytes),
        llvm::MinAlign(bytes, maxAccessBytes));
  }

private:
  /// The alignment of the pointer that the offset of `buffer` counts from.
  uint64_t ofBase(Value buffer) {
    // The placeholder ends a recursion through calls.
    if (auto [found, isNew] = bases.try_emplace(buffer, 1); !isNew)
      return found->second;
    uint64_t alignment = computeBase(buffer);
    return bases[buffer] = alignment;
  }

  uint64_t computeBase(Value buffer) {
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

  uint64_t ofArgument(BlockArgument argument) {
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

  CallSites callSites;
  Divisibility divisibility;
  DenseMap<Value, uint64_t> bases;
};

struct PropagateAlignment final
    : cg::impl::PropagateAlignmentPassBase<PropagateAlignment> {
  void runOnOperation() override {
    AlignmentAnalysis analysis(getOperation());
    for (Operation *op : collectKernelOps<Operation *>(getOperation()))
      TypeSwitch<Operation *>(op)
          .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
                vector::MaskedStoreOp>([&](auto access) {
            MemRefType type = access.getMemRefType();
            if (type.getRank() != 1 || !type.getLayout().isIdentity() ||
                access.getAlignment() || hasSubByteElements(type))
              return;
            access.setAlignment(std::min(
                analysis.ofElement(access.getBase(),
                                   access.getIndices().front()),
                llvm::PowerOf2Ceil(getByteSize(access.getVectorType()))));
          });
  }
};
} // namespace
