#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

using namespace mlir;

namespace cg::interp {

static void decodeToTensor(Decoder &d, bufferization::ToTensorOp op) {
  d.emit([from = d.view(op.getBuffer()), to = d.view(op)](Thread &t) {
    // What cannot change needs no snapshot.
    if (!t[from].buffer->readOnly || !t[from].limits.empty())
      return clone(t, t[from], t[to], Storage::Tensor);
    t[to] = t[from];
    return true;
  });
}

static void decodeClone(Decoder &d, Operation *op) {
  d.emit([from = d.view(op->getOperand(0)), to = d.view(op->getResult(0))](
             Thread &t) { return clone(t, t[from], t[to], Storage::Heap); });
}

static void decodeAllocTensor(Decoder &d, bufferization::AllocTensorOp op) {
  if (op.getCopy())
    return d.emitMoves(op.getCopy(), op.getResult());
  emitAllocation(d, op, d.sizes(op.getType().getShape(), op.getDynamicSizes()),
                 Storage::Tensor);
}

static void decodeMaterialize(Decoder &d,
                              bufferization::MaterializeInDestinationOp op) {
  if (op.getResult())
    return d.emitMoves(op.getSource(), op.getResult());
  emitViewCopy(d, d.view(op.getSource()), d.view(op.getDest()));
}

/// Frees the owned buffers that are not retained, and says for each retained
/// one whether it is owned.
static void decodeOwnedDealloc(Decoder &d, bufferization::DeallocOp op) {
  d.emit([memrefs = d.places(op.getMemrefs()),
          conditions = d.regs(op.getConditions()),
          retained = d.places(op.getRetained()),
          results = d.regs(op.getResults())](Thread &t) {
    llvm::SmallPtrSet<Buffer *, 4> owned, done;
    for (auto [memref, condition] : llvm::zip(memrefs, conditions)) {
      if (!t.requireDefined(t.scalar(condition), "to decide a deallocation"))
        return false;
      if (t.scalar(condition).bits)
        owned.insert(t[*memref.view].buffer.get());
    }
    for (auto [memref, result] : llvm::zip(retained, results)) {
      t.scalar(result) = {owned.contains(t[*memref.view].buffer.get())};
      done.insert(t[*memref.view].buffer.get());
    }
    return llvm::all_of(memrefs, [&](const Place &memref) {
      const View &view = t[*memref.view];
      return !owned.contains(view.buffer.get()) ||
             !done.insert(view.buffer.get()).second || deallocate(t, view);
    });
  });
}

void addBufferizationOps(OpTable &table) {
  table.add(decodeAllocTensor, decodeMaterialize, decodeOwnedDealloc,
            decodeToTensor);
  table.addAll<bufferization::CloneOp, bufferization::ToBufferOp>(decodeClone);
  table.addAll<bufferization::DeallocTensorOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
