// The cf, func and ub dialects, and the builtin cast.

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "Control.h"
#include "Interpreter/Lowered/Descriptors.h"
#include "Interpreter/Spirv/SpirvOps.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;

namespace cg::interp {

void emitEdge(Decoder &d, Operation *branch, Block *target,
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

// The llvm dialect shares the handlers of the three branches.

static void emitSuccessor(Decoder &d, Operation *op, unsigned index) {
  emitEdge(d, op, op->getSuccessor(index),
           cast<BranchOpInterface>(op)
               .getSuccessorOperands(index)
               .getForwardedOperands());
}

static void decodeBranch(Decoder &d, Operation *op) { emitSuccessor(d, op, 0); }

/// Whether an edge to `target` is a jump and no more.
static bool isPlainTarget(Decoder &d, Block *target) {
  return !target->getNumArguments() &&
         llvm::none_of(target->getPredecessors(), [&](Block *block) {
           return d.dominance.dominates(target, block);
         });
}

static void decodeCondBranch(Decoder &d, Operation *op) {
  Block *ifTrue = op->getSuccessor(0), *ifFalse = op->getSuccessor(1);
  if (isPlainTarget(d, ifTrue) && isPlainTarget(d, ifFalse))
    return d.emit(
        [condition = d.reg(op->getOperand(0)), taken = d.getLabel(ifTrue),
         other = d.getLabel(ifFalse)](Thread &t) -> const Instruction * {
          if (!t.requireDefined(t.scalar(condition), "to decide a branch"))
            return nullptr;
          return t.scalar(condition).bits ? *taken : *other;
        });
  Label otherwise = d.makeLabel();
  d.emitJumpUnless(d.reg(op->getOperand(0)), otherwise);
  emitSuccessor(d, op, 0);
  d.bind(otherwise);
  emitSuccessor(d, op, 1);
}

/// The first successor is the default.
static void decodeSwitch(Decoder &d, Operation *op) {
  auto cases = op->getAttrOfType<DenseIntElementsAttr>("case_values");
  for (unsigned i = 1; i < op->getNumSuccessors(); ++i) {
    Label next = d.makeLabel();
    emitJumpUnlessEqual(d, d.reg(op->getOperand(0)),
                        cases.getValues<APInt>()[i - 1].getZExtValue(), next);
    emitSuccessor(d, op, i);
    d.bind(next);
  }
  emitSuccessor(d, op, 0);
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

static void decodeUnreachable(Decoder &d, Operation *) {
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
  if (llvm::equal(op.getOperandTypes(), op.getResultTypes(), haveSameBits))
    d.emitMoves(op.getOperands(), op.getResults());
  else if (!emitLoweringCast(d, op.getOperands(), op.getResults()) &&
           !emitSpirvCast(d, op))
    d.emitUnsupported("between these types");
}

void addControlFlowOps(OpTable &table) {
  table.add(decodeAssert, decodeCall, decodePoison, decodeUnrealizedCast);
  table.addAll<cf::BranchOp>(decodeBranch);
  table.addAll<cf::CondBranchOp>(decodeCondBranch);
  table.addAll<cf::SwitchOp>(decodeSwitch);
  table.addAll<ub::UnreachableOp>(decodeUnreachable);
}

} // namespace cg::interp
