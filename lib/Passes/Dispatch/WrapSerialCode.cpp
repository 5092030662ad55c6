#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace cg {
#define GEN_PASS_DEF_WRAPSERIALCODEPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether `op` is, or holds, something that only the host can do.
static bool needsHost(Operation *op) {
  return anyOp(op, [](Operation *nested) {
    return isa<func::CallOp, func::ReturnOp, gpu::LaunchOp, gpu::LaunchFuncOp,
               gpu::AllocOp, gpu::DeallocOp, gpu::MemcpyOp, gpu::WaitOp>(
               nested) ||
           isa_and_nonnull<CgDialect>(nested->getDialect());
  });
}

/// Whether `op` reads or writes data, or computes on more than integers.
static bool needsDevice(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      isa<memref::AllocOp, memref::DeallocOp>(op))
    return false;
  return op->getNumRegions() != 0 || !isMemoryEffectFree(op) ||
         llvm::any_of(op->getResultTypes(),
                      llvm::IsaPred<FloatType, VectorType, ComplexType>);
}

/// Whether `op` loads an integer from which a view or an allocation is
/// computed.
static bool shapesBuffer(Operation *op) {
  if (!isa<memref::LoadOp>(op) || !op->getResult(0).getType().isIntOrIndex())
    return false;
  SetVector<Operation *> users(llvm::from_range, op->getUsers());
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *user = users[next];
    if (user->getBlock() != op->getBlock() || needsDevice(user) ||
        needsHost(user))
      continue;
    if (llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
      return true;
    users.insert_range(user->getUsers());
  }
  return false;
}

/// Hands `value`, which `launch` computes, to its users after the launch.
static LogicalResult passThroughMemory(Value value, gpu::LaunchOp launch) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : value.getUses())
    if (!launch->isAncestor(use.getOwner()))
      uses.push_back(&use);
  if (uses.empty())
    return success();
  Location loc = value.getLoc();
  if (isa<BaseMemRefType>(value.getType()))
    return emitError(loc) << "which buffer this is depends on data or on a "
                             "branch, so the host cannot pass it on";
  OpBuilder builder(launch);
  Value slot = memref::AllocOp::create(builder, loc,
                                       MemRefType::get({}, value.getType()));
  builder.setInsertionPoint(launch.getBody().front().getTerminator());
  memref::StoreOp::create(builder, loc, value, slot);
  for (OpOperand *use : uses) {
    builder.setInsertionPoint(use->getOwner());
    use->set(isa<func::ReturnOp>(use->getOwner())
                 ? slot
                 : memref::LoadOp::create(builder, loc, slot).getResult());
  }
  return success();
}

/// Moves `ops` into a kernel before `end`.
static LogicalResult wrapInKernel(ArrayRef<Operation *> ops, Operation *end) {
  OpBuilder builder(end);
  gpu::LaunchOp launch = createSerialLaunch(builder, ops.front()->getLoc());
  for (Operation *op : ops)
    op->moveBefore(launch.getBody().front().getTerminator());
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (failed(passThroughMemory(result, launch)))
        return failure();
  std::string name = ops.front()->getName().getStringRef().str();
  remarkDeclined(launch, "cg-wrap-serial-code",
                 "not parallel: '" + name + "' is not part of any dispatch",
                 "threads workgroups", "has:" + name);
  return success();
}

static LogicalResult wrapSerialCode(Block &body) {
  SetVector<Operation *> run;
  auto dependsOnRun = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return run.contains(operand.getDefiningOp());
    });
  };
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (isa<memref::DeallocOp, scf::YieldOp>(op) || needsHost(&op) ||
        shapesBuffer(&op) || (isa<cf::AssertOp>(op) && !dependsOnRun(&op))) {
      if (!run.empty() && failed(wrapInKernel(run.takeVector(), &op)))
        return failure();
      if (isa<scf::IfOp>(op))
        for (Region &side : op.getRegions())
          if (!side.empty() && failed(wrapSerialCode(side.front())))
            return failure();
    } else if (needsDevice(&op) || dependsOnRun(&op)) {
      run.insert(&op);
    }
  }
  return success();
}

namespace {
struct WrapSerialCode final : cg::impl::WrapSerialCodePassBase<WrapSerialCode> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.isPublic() || function.isExternal())
      return;
    if (!function.getBody().hasOneBlock()) {
      emitError(function.getLoc())
          << "an entry function cannot branch; lift-cf-to-scf removes branches";
      return signalPassFailure();
    }
    if (failed(wrapSerialCode(function.front())))
      return signalPassFailure();
    updateFunctionType(function);
  }
};
} // namespace
