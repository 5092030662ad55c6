#include "Passes/Vulkan/Passes.h"

#include "Dialect/Targets.h"
#include "Narrowing.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_DEMOTEI64PASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static LogicalResult checkConstants(gpu::LaunchOp launch) {
  const Target *target = getTarget(launch);
  if (!target || target->hasWideTypes)
    return success(target != nullptr);
  SetVector<Value> wide;
  launch.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (APInt value; getElementTypeOrSelf(operand).isSignlessInteger(64) &&
                       matchPattern(operand, m_ConstantInt(&value)) &&
                       !value.isSignedIntN(32) && wide.insert(operand)) {
        InFlightDiagnostic error =
            emitError(isa<UnknownLoc>(operand.getLoc()) ? op->getLoc()
                                                        : operand.getLoc());
        error << "cannot demote the i64 constant " << value.getSExtValue()
              << ": it does not fit in i32, and " << target->arch
              << " has no i64";
        error.attachNote(op->getLoc()) << "used here by '" << op->getName()
                                       << "'; --skip=cg-vulkan-demote-i64 "
                                          "computes on pairs of i32 instead";
      }
  });
  return success(wide.empty());
}

namespace {
struct DemoteI64 final : cg::impl::DemoteI64PassBase<DemoteI64> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), checkConstants)))
      return signalPassFailure();
    SmallVector<Operation *> ops = llvm::filter_to_vector(
        collectKernelOps<Operation *>(getOperation()), [](Operation *op) {
          auto isI64 = [](Type type) { return type.isSignlessInteger(64); };
          return isa_and_present<arith::ArithDialect>(op->getDialect()) &&
                 (llvm::any_of(op->getOperandTypes(), isI64) ||
                  llvm::any_of(op->getResultTypes(), isI64));
        });
    narrowIntegers(ops, /*takesIndices=*/false);
    if (!ops.empty())
      eraseDeadOps(getOperation());
  }
};
} // namespace
