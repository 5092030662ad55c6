#include "Passes.h"

#include "Analysis/RunnerPrograms.h"
#include "Runtime/RunnerLibrary.h"
#include "mlir/Dialect/Async/IR/Async.h"

namespace cg {
#define GEN_PASS_DEF_LOWERRUNNERCALLSPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Has `call` print the buffer of its tensor.
static void printBuffer(func::CallOp call, func::FuncOp callee) {
  ImplicitLocOpBuilder builder(call.getLoc(), call);
  Value tensor = call.getOperand(0);
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  Type element = getElementTypeOrSelf(tensor);
  Value buffer = bufferization::ToBufferOp::create(
      builder,
      bufferization::getMemRefTypeWithFullyDynamicLayout(
          cast<TensorType>(tensor.getType())),
      tensor, /*read_only=*/true);
  Type unranked = UnrankedMemRefType::get(element, Attribute());
  if (buffer.getType() != unranked)
    buffer = memref::CastOp::create(builder, unranked, buffer);
  call.setOperand(0, buffer);
  callee.setFunctionType(builder.getFunctionType(unranked, {}));
}

/// Creates the ops that do what `call` does, if there are some.
static bool expandRunnerCall(func::CallOp call,
                             const RunnerFunction &function) {
  using enum RunnerFunction::Kind;
  ImplicitLocOpBuilder builder(call.getLoc(), call);
  ValueRange operands = call.getOperands();
  if (function.kind == Share &&
      llvm::equal(operands.getTypes(), call.getResultTypes())) {
    call.replaceAllUsesWith(operands);
    return true;
  }
  if (call.getNumResults())
    return false;
  if (function.kind == PrintText && operands.empty()) {
    vector::PrintOp::create(builder, function.detail);
    return true;
  }
  if (function.kind == PrintNumber && operands.size() == 1 &&
      operands[0].getType().isIntOrIndexOrFloat()) {
    auto print = vector::PrintOp::create(
        builder, operands[0], vector::PrintPunctuation::NoPunctuation);
    // The type of an integer says whether `vector.print` gives it a sign.
    if (function.detail == "u64" && operands[0].getType().isSignlessInteger()) {
      builder.setInsertionPoint(print);
      print.getSourceMutable().assign(arith::IndexCastUIOp::create(
          builder, builder.getIndexType(), operands[0]));
    }
    return true;
  }
  if (function.kind == Fill && operands.size() == 2 &&
      isa<MemRefType>(operands[0].getType()) &&
      getElementTypeOrSelf(operands[0]) == operands[1].getType()) {
    linalg::FillOp::create(builder, operands[1], operands[0]);
    return true;
  }
  return false;
}

static void lowerRunnerCall(func::CallOp call, func::FuncOp callee) {
  std::optional<RunnerFunction> function =
      RunnerFunction::find(callee.getName());
  if (!function)
    return;
  if (expandRunnerCall(call, *function))
    call.erase();
  else if (call.getNumOperands() == 1 && call.getNumResults() == 0 &&
           isa<TensorType>(call.getOperand(0).getType()))
    printBuffer(call, callee);
}

/// Whether the futures of `root` are made by tasks, and only awaited or passed
/// to other tasks.
static bool hasOnlyLocalFutures(Operation *root) {
  auto isFuture = llvm::IsaPred<async::TokenType, async::ValueType>;
  return !anyOp(root, [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return isFuture(operand.getType()) &&
             !(isa<async::ExecuteOp, async::AwaitOp>(op) &&
               operand.getDefiningOp<async::ExecuteOp>());
    });
  });
}

/// Runs each task where it is made.
static void inlineTasks(func::FuncOp function) {
  if (!containsOp<async::ExecuteOp>(function) || !hasOnlyLocalFutures(function))
    return;
  auto getAwaited = [](Value future) {
    auto result = cast<OpResult>(future);
    return cast<async::ExecuteOp>(result.getOwner())
        .getBody()
        ->getTerminator()
        ->getOperand(result.getResultNumber() - 1);
  };
  for (async::AwaitOp await : listOps<async::AwaitOp>(function)) {
    if (await.getResult())
      await.getResult().replaceAllUsesWith(getAwaited(await.getOperand()));
    await.erase();
  }
  auto tasks = listOps<async::ExecuteOp>(function);
  for (async::ExecuteOp task : tasks) {
    Block *body = task.getBody();
    for (auto [argument, future] :
         llvm::zip(body->getArguments(), task.getBodyOperands()))
      argument.replaceAllUsesWith(getAwaited(future));
    task->setOperands({});
  }
  for (async::ExecuteOp task : tasks) {
    for (Operation &op :
         llvm::make_early_inc_range(task.getBody()->without_terminator()))
      op.moveBefore(task);
    task.erase();
  }
}

namespace {
struct LowerRunnerCalls final
    : cg::impl::LowerRunnerCallsPassBase<LowerRunnerCalls> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (Operation *helper : findRunnerHelpers(getOperation()))
      cast<func::FuncOp>(helper).setPrivate();
    for (func::CallOp call : listOps<func::CallOp>(getOperation()))
      if (auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
          callee && callee.isExternal() &&
          !call->getParentOfType<gpu::GPUModuleOp>())
        lowerRunnerCall(call, callee);
    getOperation().walk([](Operation *op) {
      if (isa<gpu::HostRegisterOp, gpu::HostUnregisterOp>(op))
        op->erase();
    });
    llvm::for_each(getOperation().getOps<func::FuncOp>(), inlineTasks);
  }
};
} // namespace
