#include "Passes.h"

#include "Passes/Kernel/Alignment.h"
#include "Passes/Kernel/Kernels.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_PROPAGATEALIGNMENTPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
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
                access.getAlignment() || hasOddElements(type))
              return;
            access.setAlignment(std::min(
                analysis.ofElement(access.getBase(),
                                   access.getIndices().front()),
                llvm::PowerOf2Ceil(getByteSize(access.getVectorType()))));
          });
  }
};
} // namespace
