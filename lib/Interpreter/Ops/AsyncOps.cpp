// The async dialect on the host. A task runs where it is made, so races between
// tasks are not looked for.

#include "Interpreter/Core/Decoder.h"
#include "Ops.h"
#include "mlir/Dialect/Async/IR/Async.h"

using namespace mlir;

namespace cg::interp {

static void decodeTask(Decoder &d, async::ExecuteOp op) {
  d.emitMoves(op.getBodyOperands(), op.getBodyRegion().getArguments());
  d.decodeRegion(op.getBodyRegion(), op.getBodyResults());
}

static void decodeAwait(Decoder &d, async::AwaitOp op) {
  if (op.getResult())
    d.emitMoves(op.getOperand(), op.getResult());
}

void addAsyncOps(OpTable &table) { table.add(decodeAwait, decodeTask); }

} // namespace cg::interp
