// The form of kernel that the strategies apply to.

#ifndef CG_PASSES_PLAN_COMPUTATION_H
#define CG_PASSES_PLAN_COMPUTATION_H

#include "Passes/Dialects.h"

namespace cg {

/// A root op and an optional elementwise epilogue, which read loaded, filled or
/// empty tensors and whose results are stored. They may also read *statistics*
/// of the rows that they work on, such as a softmax's maximum and sum.
struct Computation {
  mlir::linalg::GenericOp root;
  /// Steps through the root's reduction, once that is tiled; null before.
  mlir::scf::ForOp loop;
  mlir::linalg::GenericOp epilogue;
  /// For each loop of the epilogue, the root's loop that it runs in step with.
  llvm::SmallVector<unsigned> epilogueLoops;
  /// In program order, each with the like for its own loops. One either reduces
  /// `rowLoops`, or lacks them and is elementwise.
  llvm::SmallVector<
      std::pair<mlir::linalg::GenericOp, llvm::SmallVector<unsigned>>, 0>
      statistics;
  /// The root's loops along a row, which no tile may cut. They are static.
  llvm::SmallVector<unsigned> rowLoops;
  llvm::SmallVector<mlir::bufferization::MaterializeInDestinationOp> stores;

  /// Makes `op` the first statistic, if it is one of the ops so far.
  mlir::LogicalResult addStatistic(mlir::linalg::GenericOp op);

  /// The statistics, the root and the epilogue.
  llvm::SmallVector<mlir::linalg::GenericOp> getOps();

  /// For each loop of `op`, the root's loop that it runs in step with.
  llvm::SmallVector<unsigned> getRootLoops(mlir::linalg::GenericOp op);

  /// The parallel loops that workgroups and threads share out, in the order of
  /// the root's result.
  llvm::SmallVector<unsigned> getSharedLoops();

  /// The root's loop that walks adjacent elements of the first reduction's
  /// largest input, if one does.
  std::optional<unsigned> getInnermostLoop();

  /// The root's results after its whole reduction, and what they start from.
  mlir::ResultRange getRootResults();
  mlir::OperandRange getRootInits();

  /// The indexing map of what `store` writes, over the root's loops.
  mlir::AffineMap
  getStoreMap(mlir::bufferization::MaterializeInDestinationOp store);

  /// The indexing map of an operand of any of the ops, over the root's loops.
  mlir::AffineMap getRootMap(mlir::OpOperand *operand);

  /// Erases the stores and the ops.
  void erase();
};

/// None unless `launch` has one thread and holds just such a computation.
std::optional<Computation> matchComputation(mlir::gpu::LaunchOp launch);

/// Reports an error unless `strategy` has a tile size for each loop, and leaves
/// rows whole.
mlir::LogicalResult checkTile(mlir::gpu::LaunchOp launch,
                              Computation &computation, StrategyAttr strategy);

/// A computation with the strategy that its kernel has.
struct PlannedComputation : Computation {
  StrategyAttr strategy;
};

/// Calls `visit` on the kernels of `function` that have a strategy and hold a
/// computation, and then erases what it left dead. A strategy that does not fit
/// its computation is an error.
mlir::LogicalResult forEachPlannedKernel(
    mlir::func::FuncOp function,
    llvm::function_ref<mlir::LogicalResult(mlir::gpu::LaunchOp,
                                           PlannedComputation &)>
        visit);

/// If `consumer` can run on each tile of `results`, which are those of `root`:
/// for each of its loops, the corresponding loop of `root`.
std::optional<llvm::SmallVector<unsigned>>
matchEpilogue(mlir::linalg::LinalgOp root, mlir::ValueRange results,
              mlir::linalg::LinalgOp consumer);

} // namespace cg

#endif // CG_PASSES_PLAN_COMPUTATION_H
