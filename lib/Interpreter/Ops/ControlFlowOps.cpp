// The cf, func and ub dialects, and the builtin cast.

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "Control.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;

namespace cg::interp {

static void emitEdge(Decoder &d, Operation *branch, Block *target,
                     ValueRange arguments) {
  auto isInLoop = [&](Block *block) {
    return d.dominance.dominates(target, block);
  };
  d.emitMoves(arguments, target->getArguments());
  if (isInLoop(branch->getBlock()))
    return d.emitLoopRepeat(target, d.getLabel(target));
  if (llvm::any_of(target->getPredecessors(), isInLoop))
    d.emitLoopEntry(target);
  d.emitJump(d.getLabel(target));
}

static void decodeBranch(Decoder &d, cf::BranchOp op) {
  emitEdge(d, op, op.getDest(), op.getDestOperands());
}

static void decodeCondBranch(Decoder &d, cf::CondBranchOp op) {
  Label otherwise = d.makeLabel();
  d.emitJumpUnless(d.reg(op.getCondition()), otherwise);
  emitEdge(d, op, op.getTrueDest(), op.getTrueOperands());
  d.bind(otherwise);
  emitEdge(d, op, op.getFalseDest(), op.getFalseOperands());
}

static void decodeSwitch(Decoder &d, cf::SwitchOp op) {
  for (auto [i, target] : llvm::enumerate(op.getCaseDestinations())) {
    Label next = d.makeLabel();
    emitJumpUnlessEqual(
        d, d.reg(op.getFlag()),
        op.getCaseValues()->getValues<APInt>()[i].getZExtValue(), next);
    emitEdge(d, op, target, op.getCaseOperands(i));
    d.bind(next);
  }
  emitEdge(d, op, op.getDefaultDestination(), op.getDefaultOperands());
}

static void decodeAssert(Decoder &d, cf::AssertOp op) {
  d.emit([condition = d.reg(op.getArg()), message = op.getMsg()](Thread &t) {
    return t.requireDefined(t.scalar(condition), "to decide a branch") &&
           (t.scalar(condition).bits ||
            t.fail(FailureKind::Assertion, message));
  });
}

static void decodeCall(Decoder &d, func::CallOp op) {
  emitCall(d, op, op.getCalleeAttr(), op.getOperands());
}

static void decodePoison(Decoder &d, ub::PoisonOp op) {
  if (auto tensor = dyn_cast<TensorType>(op.getType());
      tensor && tensor.hasStaticShape())
    return emitAllocation(d, op, d.sizes(tensor.getShape(), {}),
                          Storage::Tensor);
  if (isView(op.getType()))
    return d.emitUnsupported("of a memref or a dynamic tensor");
  // Pipelines use it as padding and as the start of a vector that they fill.
  d.emit([result = d.reg(op)](Thread &t) {
    llvm::fill(t[result], Slot{0, t.getUninitializedTaint()});
  });
}

static void decodeUnreachable(Decoder &d, ub::UnreachableOp op) {
  d.emitFailure(FailureKind::InvalidOperation, "unreachable code is reached");
}

/// Whether values of the two types differ in name only, as `index` and `i64` or
/// `ui8` and `i8` do.
static bool haveSameBits(Type a, Type b) {
  auto shapedA = dyn_cast<ShapedType>(a);
  auto shapedB = dyn_cast<ShapedType>(b);
  if (shapedA && shapedB)
    return a.getTypeID() == b.getTypeID() && shapedA.hasRank() &&
           shapedA.getShape() == shapedB.getShape() &&
           (shapedA.getElementType() == shapedB.getElementType() ||
            haveSameBits(shapedA.getElementType(), shapedB.getElementType()));
  return a.isIntOrIndex() && b.isIntOrIndex() &&
         ScalarType::of(a).getWidth() == ScalarType::of(b).getWidth();
}

static void decodeUnrealizedCast(Decoder &d, UnrealizedConversionCastOp op) {
  if (!llvm::equal(op.getOperandTypes(), op.getResultTypes(), haveSameBits))
    return d.emitUnsupported("between these types");
  d.emitMoves(op.getOperands(), op.getResults());
}

void addControlFlowOps(OpTable &table) {
  table.add(decodeAssert, decodeBranch, decodeCall, decodeCondBranch,
            decodePoison, decodeSwitch, decodeUnreachable,
            decodeUnrealizedCast);
}

} // namespace cg::interp
