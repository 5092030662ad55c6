#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Overlaps.h"
#include "Passes/Plan/Computation.h"

namespace cg {
#define GEN_PASS_DEF_FORWARDDESTINATIONSPASS
#include "Passes/Dispatch/Passes.h.inc"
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

/// Makes a copy out of a reshaped temporary one out of the temporary itself.
static void moveReshapesToTarget(memref::CopyOp copy) {
  if (!getRootBuffer(copy.getSource()).getDefiningOp<memref::AllocOp>())
    return;
  OpBuilder builder(copy);
  while (copy.getSource().hasOneUse()) {
    Operation *reshape = copy.getSource().getDefiningOp();
    auto type = dyn_cast<MemRefType>(copy.getTarget().getType());
    if (!type || type.getShape() != copy.getSource().getType().getShape())
      return;
    Location loc = reshape->getLoc();
    Value target;
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(reshape))
      target = memref::ExpandShapeOp::create(
          builder, loc, collapse.getSrcType().getShape(), copy.getTarget(),
          collapse.getReassociationIndices(),
          memref::getMixedSizes(builder, loc, collapse.getSrc()));
    else if (auto expand = dyn_cast<memref::ExpandShapeOp>(reshape);
             expand && memref::CollapseShapeOp::isGuaranteedCollapsible(
                           type, expand.getReassociationIndices()))
      target = memref::CollapseShapeOp::create(
          builder, loc, copy.getTarget(), expand.getReassociationIndices());
    else
      return;
    copy->setOperands({reshape->getOperand(0), target});
    reshape->erase();
  }
}

/// Whether two buffers are parts of one that have no element in common.
static bool areDisjointParts(Value first, Value second) {
  auto getPart = [](Value buffer) {
    while (isa_and_nonnull<memref::CollapseShapeOp, memref::ExpandShapeOp>(
        buffer.getDefiningOp()))
      buffer = buffer.getDefiningOp()->getOperand(0);
    return buffer.getDefiningOp<memref::SubViewOp>();
  };
  memref::SubViewOp a = getPart(first), b = getPart(second);
  if (!a || !b || a.getSource() != b.getSource() || !a.hasUnitStride() ||
      !b.hasUnitStride())
    return false;
  auto precedes = [](memref::SubViewOp low, memref::SubViewOp high) {
    return llvm::any_of(llvm::zip(low.getStaticOffsets(), low.getStaticSizes(),
                                  high.getStaticOffsets()),
                        [](auto numbers) {
                          auto [start, size, next] = numbers;
                          return !ShapedType::isDynamicShape(
                                     {start, size, next}) &&
                                 start + size <= next;
                        });
  };
  return precedes(a, b) || precedes(b, a);
}

/// Whether `op` may read or write an element of `buffer`.
static bool mayTouch(Operation *op, Value buffer, Overlaps &overlaps) {
  if (!overlaps.mayAccess(op, buffer, Access::ReadWrite))
    return false;
  return !isa<func::CallOp, memref::CopyOp>(op) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isa<BaseMemRefType>(operand.getType()) &&
                  overlaps.mayOverlap(operand, buffer) &&
                  !areDisjointParts(operand, buffer);
         });
}

namespace {
/// One copy out of a temporary, and the removal of both.
class Forwarding {
public:
  Forwarding(memref::CopyOp copy, const CallSites &callSites,
             Overlaps &overlaps)
      : copy(copy), temporary(copy.getSource()), destination(copy.getTarget()),
        callSites(callSites), overlaps(overlaps) {}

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
        overlaps.mayOverlap(temporary, destination))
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
      if (mayTouch(op, destination, overlaps) &&
          !(op == firstUser && findInPlaceUpdate()))
        return false;
    return true;
  }

  bool findInPlaceUpdate() {
    for (OpOperand &operand : firstUser->getOpOperands()) {
      if (operand.get() == temporary) {
        inPlaceOutput = getKernelArgument(operand);
      } else if (isa<MemRefType>(operand.get().getType()) &&
                 overlaps.mayOverlap(operand.get(), destination)) {
        if (inPlaceInput || operand.get() != destination)
          return false;
        inPlaceInput = getKernelArgument(operand);
        if (!inPlaceInput)
          return false;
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
  Overlaps &overlaps;
  Operation *firstUser = nullptr;
  BlockArgument inPlaceInput, inPlaceOutput;
};

struct ForwardDestinations final
    : cg::impl::ForwardDestinationsPassBase<ForwardDestinations> {
  void runOnOperation() override {
    CallSites callSites(getOperation());
    Overlaps overlaps;
    for (auto host : getOperation().getOps<func::FuncOp>())
      for (auto copy : llvm::to_vector(host.getOps<memref::CopyOp>())) {
        moveReshapesToTarget(copy);
        Forwarding(copy, callSites, overlaps).apply();
      }
  }
};
} // namespace
