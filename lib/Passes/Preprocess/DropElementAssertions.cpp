#include "Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace cg {
#define GEN_PASS_DEF_DROPELEMENTASSERTIONSPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct DropElementAssertions final
    : cg::impl::DropElementAssertionsPassBase<DropElementAssertions> {
  void runOnOperation() override {
    getOperation().walk([](cf::AssertOp assertion) {
      auto op = assertion->getParentOfType<linalg::LinalgOp>();
      if (op && op.hasPureTensorSemantics())
        assertion.erase();
    });
  }
};
} // namespace
