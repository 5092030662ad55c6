// Before bufferization, IREE lets threads share a tensor: each updates its own
// copy, and the result has the updates of all.

#include "Foreign/IREE/Iree.h"
#include "Foreign/Passes.h"
#include "Foreign/Slices.h"
#include "Interpreter/Core/Decoder.h"
#include "Interpreter/Core/Memory.h"
#include "Support/Walk.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace cg;
using namespace cg::interp;

/// Sets the elements of `whole` that it lacks and `part` has. Both are dense.
static bool addDefinedElements(Thread &t, const View &part, View &whole) {
  const StoredTaint *given = part.buffer->taints.get() + part.getStart();
  const StoredTaint *known = whole.buffer->taints.get();
  for (int64_t i = 0, count = whole.getScalarCount(); i < count; ++i) {
    if (given[i])
      continue;
    bool isNew = known[i];
    Slot theirs, ours;
    if (!load(t, part, part.getStart() + i, theirs) ||
        (isNew ? !store(t, whole, i, theirs) : !load(t, whole, i, ours)))
      return false;
    if (!isNew && ours.bits != theirs.bits)
      return t.fail(FailureKind::Unsupported,
                    "threads that share a tensor and disagree on it");
  }
  return true;
}

static void decodeSharedTensor(Decoder &d, Operation *op) {
  d.emitCollective(
      {Collective::Scope::Workgroup,
       [own = d.view(op->getOperand(0)),
        result = d.view(op->getResult(0))](Lanes threads) {
         Thread &first = *threads.front();
         View whole = first[own];
         for (Thread *t : threads) {
           const View &part = (*t)[own];
           if (part.buffer.get() == first[own].buffer.get())
             continue;
           if (!part.buffer->taints.get() || !part.isDense() ||
               part.sizes != whole.sizes ||
               part.buffer->log2Granule != part.element.log2Bits)
             return t->fail(FailureKind::Unsupported,
                            "a tensor that threads share, without checks or in "
                            "different shapes");
           if ((whole.buffer.get() == first[own].buffer.get() &&
                !clone(first, first[own], whole, interp::Storage::Tensor)) ||
               !addDefinedElements(*t, part, whole))
             return false;
         }
         for (Thread *t : threads)
           (*t)[result] = whole;
         return true;
       }});
}

void cg::addIreeInterpreterOps() {
  if (static bool isDone = false; !std::exchange(isDone, true))
    getOpTable().add(sharedTensorOpName, decodeSharedTensor);
}

static bool isIndexedStore(OpOperand &use) {
  Operation *op = use.getOwner();
  return llvm::is_contained({"iree_linalg_ext.map_scatter",
                             "iree_linalg_ext.map_store",
                             "iree_linalg_ext.scatter"},
                            op->getName().getStringRef()) &&
         &use == &op->getOpOperands().back() && op->getNumResults() == 1 &&
         op->getResult(0).getType() == use.get().getType();
}

namespace {
/// All that becomes of a shared output, where the iterations only store at
/// computed places in slices of it, and then insert those slices, which may
/// overlap.
class StoreChain {
public:
  /// Whether `output` is used in just that way.
  bool follow(BlockArgument output);
  bool hasStores() const { return !stores.empty(); }
  /// Has the stores write a buffer instead.
  void storeThroughBuffer(Value init, OpResult result);

private:
  bool followUse(OpOperand &use);
  bool putsBack(Operation *op) const;
  Value getPart(Value buffer, Value version);

  /// For each version of the output, the slice that it is; null for all of it.
  llvm::MapVector<Value, tensor::ExtractSliceOp> windows;
  SetVector<Operation *> stores, insertions;
};
} // namespace

bool StoreChain::followUse(OpOperand &use) {
  Operation *user = use.getOwner();
  tensor::ExtractSliceOp window = windows.lookup(use.get());
  auto loop = dyn_cast<LoopLikeOpInterface>(user);
  if (isIndexedStore(use)) {
    stores.insert(user);
    windows[user->getResult(0)] = window;
  } else if (isa<scf::ForOp, scf::ForallOp>(user)) {
    unsigned first = loop.getInitsMutable()[0].getOperandNumber();
    windows[loop.getTiedLoopRegionIterArg(&use)] = window;
    windows[user->getResult(use.getOperandNumber() - first)] = window;
  } else if (isa<scf::YieldOp>(user) &&
             isa<scf::ForOp, scf::IfOp>(user->getParentOp())) {
    Value result = user->getParentOp()->getResult(use.getOperandNumber());
    return windows.try_emplace(result, window).first->second == window;
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user)) {
    windows[slice] = slice;
  } else if (auto cast = dyn_cast<tensor::CastOp>(user)) {
    windows[cast] = window;
  } else {
    insertions.insert(user);
    auto insertion = dyn_cast<tensor::InsertSliceOp>(user);
    if (insertion && &use == &insertion.getDestMutable())
      windows[insertion] = window;
    return insertion || isa<tensor::ParallelInsertSliceOp>(user);
  }
  return true;
}

bool StoreChain::putsBack(Operation *op) const {
  auto insertion = cast<OffsetSizeAndStrideOpInterface>(op);
  Value source = op->getOperand(0), dest = op->getOperand(1);
  if (!windows.contains(source) || !windows.contains(dest))
    return false;
  tensor::ExtractSliceOp from = windows.lookup(source),
                         to = windows.lookup(dest);
  if (from == to)
    return llvm::all_of(insertion.getMixedOffsets(), isZeroInteger);
  return from && windows.lookup(from.getSource()) == to &&
         from.isSameAs(insertion, isEqualConstantIntOrValue);
}

bool StoreChain::follow(BlockArgument output) {
  windows[output] = nullptr;
  bool isKnown = true;
  for (size_t next = 0; next < windows.size(); ++next)
    for (OpOperand &use : Value(windows.begin()[next].first).getUses())
      isKnown &= followUse(use);
  return isKnown && hasStores() &&
         llvm::all_of(insertions, [&](Operation *op) { return putsBack(op); });
}

Value StoreChain::getPart(Value buffer, Value version) {
  tensor::ExtractSliceOp slice = windows.lookup(version);
  if (!slice)
    return buffer;
  ImplicitLocOpBuilder builder(slice.getLoc(), slice);
  return createSubview(builder, getPart(buffer, slice.getSource()),
                       slice.getType().getShape(),
                       {slice.getMixedOffsets(), slice.getMixedSizes(),
                        slice.getMixedStrides()});
}

void StoreChain::storeThroughBuffer(Value init, OpResult result) {
  for (Operation *insertion : insertions)
    if (isa<tensor::ParallelInsertSliceOp>(insertion))
      insertion->erase();
  ImplicitLocOpBuilder builder(result.getLoc(), result.getOwner());
  Value buffer = memref::AllocOp::create(
      builder, tensor::getMixedSizes(builder, result.getLoc(), init),
      getElementTypeOrSelf(init));
  storeTensor(builder, init, buffer);
  builder.setInsertionPointAfter(result.getOwner());
  result.replaceAllUsesWith(loadTensor(builder, buffer, result.getType()));
  for (Operation *store : stores) {
    OperationState state(store->getLoc(), store->getName(),
                         store->getOperands(), {}, store->getAttrs());
    Value before = state.operands.back();
    state.operands.back() = getPart(buffer, before);
    for (Region &region : store->getRegions())
      state.addRegion()->takeBody(region);
    OpBuilder(store).create(state);
    store->getResult(0).replaceAllUsesWith(before);
    store->erase();
  }
}

LogicalResult cg::shareStoredTensors(Operation *root) {
  SmallVector<scf::ForallOp> loops = listOps<scf::ForallOp>(root);
  for (scf::ForallOp loop : llvm::reverse(loops))
    for (auto [output, init, result] : llvm::zip(
             loop.getRegionIterArgs(), loop.getOutputs(), loop.getResults()))
      if (StoreChain chain; chain.follow(output))
        chain.storeThroughBuffer(init, result);
      else if (chain.hasStores())
        return emitError(loop.getLoc(), "cannot tell which elements each "
                                        "iteration of this loop scatters to");
  return success();
}
