#include "HostTensors.h"

#include "cg/Passes/Support/Buffers.h"

using namespace mlir;
using namespace cg;

using bufferization::ToTensorOp;

MemRefType cg::getDenseType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

/// The last op in the block of `load` that may read its buffer through it.
static Operation *findLastReader(ToTensorOp load) {
  Operation *last = load;
  SetVector<Operation *> views;
  views.insert(load);
  for (size_t i = 0; i < views.size(); ++i)
    for (Operation *user : views[i]->getUsers()) {
      user = load->getBlock()->findAncestorOpInBlock(*user);
      if (!user)
        return load->getBlock()->getTerminator();
      if (last->isBeforeInBlock(user))
        last = user;
      if (!isa<DispatchOp>(user) &&
          llvm::any_of(user->getResultTypes(), llvm::IsaPred<TensorType>))
        views.insert(user);
    }
  return last;
}

void cg::copyOverwrittenLoads(func::FuncOp host) {
  for (auto load : llvm::to_vector(host.getOps<ToTensorOp>())) {
    Operation *last = findLastReader(load);
    if (llvm::none_of(llvm::make_range(load->getIterator(),
                                       std::next(last->getIterator())),
                      [&](Operation &op) {
                        return mayAccess(&op, load.getBuffer(), Access::Write);
                      }))
      continue;
    OpBuilder builder(load->getNextNode());
    auto copy = bufferization::AllocTensorOp::create(
        builder, load.getLoc(), cast<RankedTensorType>(load.getType()),
        ValueRange(), load.getResult());
    load.getResult().replaceAllUsesExcept(copy, copy);
  }
}

/// Makes each iteration leave its result in the buffer that it started from, so
/// that the host knows which buffer holds the result of the loop.
static void keepCarriedBuffers(scf::ForOp loop) {
  OpBuilder builder(loop.getBody()->getTerminator());
  for (auto [next, carried] :
       llvm::zip(*loop.getYieldedValuesMutable(), loop.getRegionIterArgs())) {
    auto type = dyn_cast<RankedTensorType>(carried.getType());
    if (!type || !type.hasStaticShape() ||
        loop->getParentOfType<gpu::LaunchOp>())
      continue;
    next.set(tensor::InsertSliceOp::create(
        builder, loop.getLoc(), next.get(), carried,
        SmallVector<OpFoldResult>(type.getRank(), builder.getIndexAttr(0)),
        getAsIndexOpFoldResult(builder.getContext(), type.getShape()),
        SmallVector<OpFoldResult>(type.getRank(), builder.getIndexAttr(1))));
  }
}

/// Has the static tensors that `senders` pass on reach `receivers` through a
/// buffer made before `op`, since the host cannot choose between buffers.
static void passThroughBuffers(Operation *op,
                               ArrayRef<MutableOperandRange> senders,
                               ArrayRef<ValueRange> receivers) {
  for (auto [index, type] : llvm::enumerate(receivers.front().getTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape())
      continue;
    Location loc = op->getLoc();
    OpBuilder builder(op);
    Value buffer = memref::AllocOp::create(builder, loc, getDenseType(type));
    // What is passed instead is the same on all paths, and so folds away.
    Value nothing =
        loadTensor(builder, loc,
                   memref::AllocOp::create(builder, loc, getDenseType(type)));
    nothing.getDefiningOp<ToTensorOp>().setWritable(true);
    for (ValueRange values : receivers) {
      builder.setInsertionPointAfterValue(values[index]);
      values[index].replaceAllUsesWith(bufferization::AllocTensorOp::create(
          builder, loc, tensor, ValueRange(),
          loadTensor(builder, loc, buffer)));
    }
    for (const MutableOperandRange &operands : senders) {
      builder.setInsertionPoint(operands.getOwner());
      storeTensor(builder, loc, operands[index].get(), buffer);
      operands[index].set(nothing);
    }
  }
}

static void removeTensorChoices(Operation *op) {
  if (op->getParentOfType<gpu::LaunchOp>())
    return;
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && op->getNumResults())
    passThroughBuffers(op,
                       {branch.thenYield().getResultsMutable(),
                        branch.elseYield().getResultsMutable()},
                       {op->getResults()});
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    passThroughBuffers(
        op, {loop.getInitsMutable(), loop.getYieldOp().getResultsMutable()},
        {loop.getBeforeArguments()});
    passThroughBuffers(op, {loop.getConditionOp().getArgsMutable()},
                       {loop.getAfterArguments(), op->getResults()});
  }
}

void cg::settleControlFlow(func::FuncOp host) {
  host.walk(keepCarriedBuffers);
  host.walk(removeTensorChoices);
}
