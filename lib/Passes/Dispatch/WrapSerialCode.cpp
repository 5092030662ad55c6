#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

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
               gpu::AllocOp, gpu::DeallocOp, gpu::MemcpyOp, gpu::WaitOp,
               nvgpu::TmaCreateDescriptorOp>(nested) ||
           isa_and_nonnull<CgDialect>(nested->getDialect());
  });
}

/// Whether `op` reads or writes data, or computes on more than integers.
static bool needsDevice(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      isa<memref::AllocOp, memref::DeallocOp>(op))
    return false;
  auto isData = llvm::IsaPred<FloatType, VectorType, ComplexType>;
  return op->getNumRegions() != 0 || !isMemoryEffectFree(op) ||
         llvm::any_of(op->getResultTypes(), isData) ||
         (!isa<arith::BitcastOp, scf::YieldOp>(op) &&
          llvm::any_of(op->getOperandTypes(), isData));
}

/// Whether a loop of the host holds more than the host can do for itself.
static bool holdsSerialCode(scf::ForOp loop) {
  WalkResult result = loop.walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp>(op))
      return WalkResult::advance();
    bool isForHost = needsHost(op) || !needsDevice(op) ||
                     isa<memref::LoadOp, memref::StoreOp, memref::AllocaOp,
                         memref::CopyOp, cf::AssertOp>(op);
    return isForHost ? WalkResult::skip() : WalkResult::interrupt();
  });
  return result.wasInterrupted();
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

/// Whether the host, or another kernel, may come to use the memory of `alloca`.
static bool isSharedWithHost(memref::AllocaOp alloca) {
  SetVector<Operation *> users(llvm::from_range, alloca->getUsers());
  for (size_t next = 0; next < users.size(); ++next)
    if (llvm::any_of(users[next]->getResultTypes(),
                     llvm::IsaPred<BaseMemRefType>))
      users.insert_range(users[next]->getUsers());
  Operation *last = alloca;
  for (Operation *user : users) {
    user = alloca->getBlock()->findAncestorOpInBlock(*user);
    last = user && last->isBeforeInBlock(user) ? user : last;
  }
  return llvm::any_of(
      llvm::make_range(alloca->getIterator(), std::next(last->getIterator())),
      [](Operation &op) { return needsHost(&op); });
}

static LogicalResult wrapSerialCode(Block &body) {
  for (auto alloca : llvm::to_vector(body.getOps<memref::AllocaOp>()))
    if (isSharedWithHost(alloca))
      IRRewriter(alloca).replaceOpWithNewOp<memref::AllocOp>(
          alloca, alloca.getType(), alloca.getDynamicSizes(),
          alloca.getSymbolOperands(), alloca.getAlignmentAttr());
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
      auto loop = dyn_cast<scf::ForOp>(op);
      if (isa<scf::IfOp>(op) || (loop && holdsSerialCode(loop)))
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
