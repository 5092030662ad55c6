#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Inits.h"

namespace cg {
#define GEN_PASS_DEF_SEPARATEFILLSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct SeparateFills final : cg::impl::SeparateFillsPassBase<SeparateFills> {
  void runOnOperation() override {
    for (auto fill : collectKernelOps<linalg::FillOp>(getOperation())) {
      OpBuilder builder(fill);
      while (!fill->use_empty() && !fill->hasOneUse())
        fill->use_begin()->set(builder.clone(*fill)->getResult(0));
    }
    readKeptInits(getOperation());
  }
};
} // namespace
