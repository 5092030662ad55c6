// Exchanges between the lanes of a subgroup, from those of 32-bit words.

#ifndef CG_PASSES_DISTRIBUTE_SUBGROUPS_H
#define CG_PASSES_DISTRIBUTE_SUBGROUPS_H

#include "Passes/Dialects.h"

namespace cg {

/// Whether hardware exchanges a value of `type` as it is: an i32 or an f32.
bool isWord(mlir::Type type);

/// Cuts a scalar or a vector into words, and joins what `exchange` gives for
/// each.
mlir::Value
exchangeWords(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
              llvm::function_ref<mlir::Value(mlir::Value)> exchange);

/// `value` of the lane whose id differs from this one's in `bit`. All `lanes`
/// of the subgroup must be active.
mlir::Value shuffleXor(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value value, int64_t bit, int64_t lanes);

/// As an i32.
mlir::Value getLaneId(mlir::ImplicitLocOpBuilder &builder);

/// The id of the thread among all of its workgroup, and their number.
std::pair<mlir::Value, mlir::Value>
getThreadAndCount(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op);

/// The lane that `lane` reads in `op`, which may lie outside the width.
mlir::Value getSourceLane(mlir::ImplicitLocOpBuilder &builder,
                          mlir::gpu::ShuffleOp op, mlir::Value lane);

/// The bits in which the ids of the lanes of one cluster of `op` differ.
llvm::SmallVector<int64_t> getClusterBits(mlir::gpu::SubgroupReduceOp op,
                                          int64_t lanes);

/// Gives the word that another lane, which is active, has.
using ReadLane =
    llvm::function_ref<mlir::Value(mlir::Value word, mlir::Value lane)>;

/// The result of `op` where only some lanes take part. `active` has a bit for
/// each lane of the subgroup, which is set for those.
mlir::Value reduceActiveLanes(mlir::ImplicitLocOpBuilder &builder,
                              mlir::gpu::SubgroupReduceOp op,
                              mlir::Value active, ReadLane read);

/// Computes `gpu.subgroup_id` and `gpu.num_subgroups` from the thread's id and
/// the size of the workgroup.
void addSubgroupNumbering(mlir::RewritePatternSet &patterns);

} // namespace cg

#endif // CG_PASSES_DISTRIBUTE_SUBGROUPS_H
