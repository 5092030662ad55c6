#include "Passes.h"

#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_EXPANDCOPIESPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct ExpandCopies final : cg::impl::ExpandCopiesPassBase<ExpandCopies> {
  void runOnOperation() override {
    for (auto copy : collectKernelOps<memref::CopyOp>(getOperation())) {
      OpBuilder builder(copy);
      if (copy.getSource() != copy.getTarget())
        linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                               copy.getTarget());
      copy.erase();
    }
  }
};
} // namespace
