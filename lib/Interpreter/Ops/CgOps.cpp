#include "Control.h"
#include "Dialect/CgDialect.h"
#include "Interpreter/Core/HostData.h"
#include "Ops.h"
#include "Views.h"
#include "cg/Emit/EntrySignature.h"

using namespace mlir;

namespace cg::interp {

static void decodeDispatch(Decoder &d, DispatchOp op) {
  emitCall(d, op, op.getCalleeAttr(), op.getInputs());
}

static void decodeOpaque(Decoder &d, OpaqueOp op) {
  d.emitMoves(op.getInput(), op.getResult());
}

/// A copy stands for the view, since neither it nor its source may change.
static void decodePaddedView(Decoder &d, PaddedViewOp op) {
  d.emit([source = d.view(op.getSource()), result = d.view(op),
          low = op.getLow(), shape = op.getType().getShape()](Thread &t) {
    const View &from = t[source];
    View inner;
    return allocate(t, t[result], from.element, shape, Storage::Heap,
                    Taint()) &&
           takeSlice(t, t[result], low, from.sizes, inner) &&
           copy(t, from, inner);
  });
}

/// A failed check is noted, and the run goes on.
static void decodeCheck(Decoder &d, CheckOp op) {
  d.emit([places = d.places(op->getOperands()), tolerance = getTolerance(op),
          actualType = op.getActual().getType(),
          expectedType = op.getExpected().getType()](Thread &t) {
    if (t.workgroup)
      return t.fail(FailureKind::Unsupported, "a check within a kernel");
    HostTensor actual, expected;
    if (!readHostTensor(t, places[0], actualType, "the checked value", actual,
                        t.machine.options.shadowing ? &t.machine.checked
                                                    : nullptr) ||
        !readHostTensor(t, places[1], expectedType, "the expected value",
                        expected))
      return false;
    if (auto mismatch = findMismatch(actual, expected, tolerance))
      t.machine.failedChecks.push_back(
          {FailureKind::Assertion, t.pc->op->getLoc(), *mismatch});
    return true;
  });
}

void addCgOps(OpTable &table) {
  table.add(decodeCheck, decodeDispatch, decodeOpaque, decodePaddedView);
  // Whoever calls the function has placed the view.
  table.addAll<BindingOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
