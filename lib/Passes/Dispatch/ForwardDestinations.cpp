#include "cg/Passes/Dispatch/Passes.h"

#include "cg/Passes/Support/Buffers.h"
#include "cg/Passes/Support/Computation.h"

namespace cg {
#define GEN_PASS_DEF_FORWARDDESTINATIONSPASS
#include "cg/Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

using bufferization::MaterializeInDestinationOp;

/// The store through which a kernel writes `argument`, if that is its only use.
static MaterializeInDestinationOp getOnlyStore(BlockArgument argument) {
  return argument.hasOneUse()
             ? dyn_cast<MaterializeInDestinationOp>(*argument.user_begin())
             : nullptr;
}

/// Whether the kernel may write `output` over `input`: the thread that stores
/// an element is then the only one that reads it.
static bool canUpdateInPlace(BlockArgument input, BlockArgument output) {
  MaterializeInDestinationOp store = getOnlyStore(output);
  auto load = input.hasOneUse()
                  ? dyn_cast<bufferization::ToTensorOp>(*input.user_begin())
                  : nullptr;
  if (!store || !load)
    return false;
  std::optional<Computation> computation =
      matchComputation(store->getParentOfType<gpu::LaunchOp>());
  if (!computation || computation->loop || computation->stores.size() != 1)
    return false;
  return llvm::all_of(load->getUses(), [&](OpOperand &use) {
    auto op = dyn_cast<linalg::GenericOp>(use.getOwner());
    return op && (op.isDpsInit(&use) || op.getNumReductionLoops() == 0) &&
           computation->getRootMap(&use) == computation->getStoreMap(store);
  });
}

/// Moves what defines `value` above `point`, in the same block. On failure
/// some of those ops may have moved, which changes nothing.
static LogicalResult hoistAbove(Value value, Operation *point) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != point->getBlock() || op->isBeforeInBlock(point))
    return success();
  if (op->getNumRegions() != 0 ||
      (!isMemoryEffectFree(op) && !isa<memref::AllocOp>(op)))
    return failure();
  for (Value operand : op->getOperands())
    if (failed(hoistAbove(operand, point)))
      return failure();
  op->moveBefore(point);
  return success();
}

namespace {
/// One copy out of a temporary, and the removal of both.
class Forwarding {
public:
  Forwarding(memref::CopyOp copy, const CallSites &callSites)
      : copy(copy), temporary(copy.getSource()), destination(copy.getTarget()),
        callSites(callSites) {}

  void apply() {
    if (!temporary.getDefiningOp<memref::AllocOp>() || !findFirstUser() ||
        !isDestinationFree() || failed(hoistAbove(destination, firstUser)))
      return;
    copy.erase();
    for (OpOperand &use : llvm::make_early_inc_range(temporary.getUses()))
      redirect(use);
    temporary.getDefiningOp()->erase();
    if (inPlaceInput)
      mergeArguments();
  }

private:
  /// The argument of a kernel's function that `use` is passed as, if its layout
  /// can change.
  BlockArgument getKernelArgument(OpOperand &use) const {
    auto call = dyn_cast<func::CallOp>(use.getOwner());
    func::FuncOp callee = call ? callSites.getExclusiveCallee(call) : nullptr;
    if (!callee)
      return nullptr;
    BlockArgument argument = callee.getArgument(use.getOperandNumber());
    return llvm::all_of(
               argument.getUsers(),
               llvm::IsaPred<MaterializeInDestinationOp,
                             bufferization::ToTensorOp, memref::LoadOp>)
               ? argument
               : nullptr;
  }

  /// Fails unless every user precedes the copy and can take the destination.
  bool findFirstUser() {
    auto from = cast<MemRefType>(temporary.getType());
    auto to = dyn_cast<MemRefType>(destination.getType());
    if (!to || from.getShape() != to.getShape() ||
        mayOverlap(temporary, destination))
      return false;
    for (OpOperand &use : temporary.getUses()) {
      Operation *user = use.getOwner();
      if (user->getBlock() != copy->getBlock() || copy->isBeforeInBlock(user) ||
          (!getKernelArgument(use) && !isa<memref::CopyOp>(user)))
        return false;
      if (!firstUser || user->isBeforeInBlock(firstUser))
        firstUser = user;
    }
    return true;
  }

  /// Whether the destination may be written from the first user on.
  bool isDestinationFree() {
    for (Operation *op = firstUser; op != copy; op = op->getNextNode())
      if (mayAccess(op, destination, Access::ReadWrite) &&
          !(op == firstUser && findInPlaceUpdate()))
        return false;
    return true;
  }

  bool findInPlaceUpdate() {
    for (OpOperand &operand : firstUser->getOpOperands()) {
      if (operand.get() == temporary) {
        inPlaceOutput = getKernelArgument(operand);
      } else if (isa<MemRefType>(operand.get().getType()) &&
                 mayOverlap(operand.get(), destination)) {
        if (inPlaceInput || operand.get() != destination)
          return false;
        inPlaceInput = getKernelArgument(operand);
      }
    }
    return inPlaceInput && inPlaceOutput &&
           canUpdateInPlace(inPlaceInput, inPlaceOutput);
  }

  void redirect(OpOperand &use) {
    if (BlockArgument argument = getKernelArgument(use)) {
      argument.setType(destination.getType());
      updateFunctionType(
          cast<func::FuncOp>(argument.getOwner()->getParentOp()));
    }
    use.set(destination);
  }

  /// Passes the buffer once, so that a kernel's arguments never alias.
  void mergeArguments() {
    auto callee = cast<func::FuncOp>(inPlaceInput.getOwner()->getParentOp());
    getOnlyStore(inPlaceOutput).setRestrict(false);
    inPlaceOutput.replaceAllUsesWith(inPlaceInput);
    setAccess(callee, inPlaceInput.getArgNumber(), Access::ReadWrite);
    firstUser->eraseOperand(inPlaceOutput.getArgNumber());
    (void)callee.eraseArgument(inPlaceOutput.getArgNumber());
  }

  memref::CopyOp copy;
  Value temporary, destination;
  const CallSites &callSites;
  Operation *firstUser = nullptr;
  BlockArgument inPlaceInput, inPlaceOutput;
};

struct ForwardDestinations final
    : cg::impl::ForwardDestinationsPassBase<ForwardDestinations> {
  void runOnOperation() override {
    CallSites callSites(getOperation());
    for (auto host : getOperation().getOps<func::FuncOp>())
      for (auto copy : llvm::to_vector(host.getOps<memref::CopyOp>()))
        Forwarding(copy, callSites).apply();
  }
};
} // namespace
