#include "cg/Passes/Vulkan/Passes.h"

#include "Overflow.h"
#include "cg/Dialect/Targets.h"
#include "cg/Passes/Support/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_DEMOTEI64PASS
#include "cg/Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool isI64(Value value) { return value.getType().isSignlessInteger(64); }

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
/// Finds the low halves of i64 values, computing them in i32 where it can.
class Demoter {
public:
  void visit(Operation *op) {
    OpBuilder builder(op);
    if (op->getNumResults() != 1)
      return;
    Value result = op->getResult(0);
    auto operandsFit = [&] {
      return llvm::all_of(op->getOperands(), [&](Value operand) {
        return !isI64(operand) || fits(operand);
      });
    };
    if (isI64(result) && keepsFit(op) && operandsFit()) {
      Value narrow = cloneNarrow(builder, op);
      replace(op, arith::ExtSIOp::create(builder, op->getLoc(),
                                         result.getType(), narrow));
    } else if (!isI64(result) && llvm::any_of(op->getOperands(), isI64)) {
      // Indices are 32 bits wide on Vulkan.
      bool takesLowHalf = isa<arith::IndexCastOp>(op) ||
                          (isa<arith::TruncIOp>(op) &&
                           result.getType().getIntOrFloatBitWidth() <= 32);
      if (takesLowHalf
              ? hasCheapLowHalf(op->getOperand(0))
              : isa<arith::CmpIOp, arith::SIToFPOp>(op) && operandsFit())
        replace(op, isa<arith::TruncIOp>(op) && result.getType().isInteger(32)
                        ? getLowHalf(op->getOperand(0))
                        : cloneNarrow(builder, op));
    }
  }

private:
  /// Whether `value` is the sign extension of its low half.
  static bool fits(Value value) {
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op))
      return op->getOperand(0).getType().getIntOrFloatBitWidth() +
                 isa<arith::ExtUIOp>(op) <=
             32;
    APInt constant;
    return isa_and_nonnull<arith::IndexCastOp>(op) ||
           (matchPattern(value, m_ConstantInt(&constant)) &&
            constant.isSignedIntN(32));
  }

  /// Whether the result of `op` fits if its operands do.
  static bool keepsFit(Operation *op) {
    return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp,
               arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
        op);
  }

  /// Whether the low half of the result depends only on those of the operands.
  static bool wraps(Operation *op) {
    return isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                           arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                           arith::SelectOp>(op);
  }

  static bool hasCheapLowHalf(Value value) {
    return fits(value) || wraps(value.getDefiningOp());
  }

  Value getLowHalf(Value value) {
    if (Value known = lowHalves.lookup(value))
      return known;
    OpBuilder builder(value.getContext());
    builder.setInsertionPointAfterValue(value);
    Type narrow = builder.getI32Type();
    Operation *op = value.getDefiningOp();
    Value low;
    if (wraps(op))
      low = cloneNarrow(builder, op);
    else if (isa_and_nonnull<arith::IndexCastOp>(op))
      low = arith::IndexCastOp::create(builder, op->getLoc(), narrow,
                                       op->getOperand(0));
    else if (fits(value) && op->getNumOperands() == 1)
      low = convertScalarToDtype(builder, op->getLoc(), op->getOperand(0),
                                 narrow, isa<arith::ExtUIOp>(op));
    else
      low =
          builder.createOrFold<arith::TruncIOp>(value.getLoc(), narrow, value);
    return lowHalves[value] = low;
  }

  Value cloneNarrow(OpBuilder &builder, Operation *op) {
    IRMapping operands;
    for (Value operand : op->getOperands())
      if (isI64(operand))
        operands.map(operand, getLowHalf(operand));
    Operation *copy = builder.clone(*op, operands);
    if (isI64(copy->getResult(0)))
      copy->getResult(0).setType(builder.getI32Type());
    dropOverflowFlags(copy);
    return copy->getResult(0);
  }

  static void replace(Operation *op, Value value) {
    op->getResult(0).replaceAllUsesWith(value);
  }

  DenseMap<Value, Value> lowHalves;
};

struct DemoteI64 final : cg::impl::DemoteI64PassBase<DemoteI64> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), checkConstants)))
      return signalPassFailure();
    SmallVector<Operation *> ops = llvm::filter_to_vector(
        collectKernelOps<Operation *>(getOperation()), [](Operation *op) {
          return isa_and_present<arith::ArithDialect>(op->getDialect()) &&
                 llvm::any_of(op->getOperands(), isI64);
        });
    Demoter demoter;
    for (Operation *op : ops)
      demoter.visit(op);
    if (!ops.empty())
      eraseDeadOps(getOperation());
  }
};
} // namespace
