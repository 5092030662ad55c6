// Making and finding kernels: the `gpu.launch` ops of a function.

#ifndef CG_PASSES_KERNEL_KERNELS_H
#define CG_PASSES_KERNEL_KERNELS_H

#include "Passes/Dialects.h"

namespace cg {

/// Creates an empty launch of one workgroup of one thread, and moves `builder`
/// into it.
mlir::gpu::LaunchOp createSerialLaunch(mlir::OpBuilder &builder,
                                       mlir::Location loc);

/// Calls `visit` on each launch in `function`, and fails if any call does.
mlir::LogicalResult forEachKernel(
    mlir::func::FuncOp function,
    llvm::function_ref<mlir::LogicalResult(mlir::gpu::LaunchOp)> visit);

/// The ops of type `OpT` inside the kernels in or at `root`, in program order.
template <typename OpT>
llvm::SmallVector<OpT> collectKernelOps(mlir::Operation *root) {
  llvm::SmallVector<OpT> ops;
  root->walk<mlir::WalkOrder::PreOrder>([&](OpT op) {
    if (op->template getParentOfType<mlir::gpu::LaunchOp>())
      ops.push_back(op);
  });
  return ops;
}

/// Whether a user means the kernel `name` by `part`: a run of the words between
/// its underscores, or the number of its dispatch.
bool isNamedBy(llvm::StringRef name, llvm::StringRef part);

/// Null if `launch` has none.
StrategyAttr getStrategy(mlir::gpu::LaunchOp launch);

bool hasOneThread(mlir::gpu::LaunchOp launch);
bool hasOneWorkgroup(mlir::gpu::LaunchOp launch);

/// Makes the workgroup a row of `threads`, and returns the id within it.
mlir::Value setThreadCount(mlir::gpu::LaunchOp launch, int64_t threads);

/// Moves the ops that compute `value` out of `launch`. Fails if one has effects
/// or depends on the kernel.
mlir::LogicalResult hoistToHost(mlir::Value value, mlir::gpu::LaunchOp launch);

/// `expr` of `symbols`, composed with the affine ops that define them.
mlir::Value applyAffine(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::AffineExpr expr, mlir::ValueRange symbols);

/// Erases the unused ops without side effects inside `root`.
void eraseDeadOps(mlir::Operation *root);

/// Says why `pass` left `op`, a kernel or an op that is to become one, alone.
/// `declined` lists the ops and metrics that are forgone, or families such as
/// `rocdl.mfma.*`, and `cause` may be a symptom: blame goes by these two.
void remarkDeclined(mlir::Operation *op, llvm::StringRef pass,
                    const llvm::Twine &reason, llvm::StringRef declined,
                    llvm::StringRef cause = "");

} // namespace cg

#endif // CG_PASSES_KERNEL_KERNELS_H
