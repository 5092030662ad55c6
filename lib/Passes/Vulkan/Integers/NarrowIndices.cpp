#include "Passes/Vulkan/Passes.h"

#include "Indices.h"
#include "Narrowing.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_NARROWINDICESPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct NarrowIndices final : cg::impl::NarrowIndicesPassBase<NarrowIndices> {
  void runOnOperation() override {
    expandIndexOps(getOperation());
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    narrowIntegers(ops, /*takesIndices=*/true);
    eraseDeadOps(getOperation());
  }
};
} // namespace
