// Building blocks for the ops by which lowered kernels know their place, and
// lanes read each other.

#ifndef CG_INTERPRETER_LOWERED_LANES_H
#define CG_INTERPRETER_LOWERED_LANES_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// A number that a thread of a kernel asks for, of a dimension if it has some.
using IdQuery = int64_t (*)(const Thread &, unsigned);

namespace ids {
int64_t thread(const Thread &t, unsigned dim);
int64_t workgroup(const Thread &t, unsigned dim);
int64_t workgroupSize(const Thread &t, unsigned dim);
int64_t gridSize(const Thread &t, unsigned dim);
int64_t cluster(const Thread &t, unsigned dim);
int64_t clusterCount(const Thread &t, unsigned dim);
/// In workgroups.
int64_t clusterSize(const Thread &t, unsigned dim);
int64_t workgroupInCluster(const Thread &t, unsigned dim);
int64_t lane(const Thread &t, unsigned = 0);
int64_t subgroupSize(const Thread &t, unsigned = 0);
} // namespace ids

/// The result of `op` is poison outside the `range` that it may state.
void emitIdQuery(Decoder &d, mlir::Operation *op, IdQuery query, unsigned dim);
void addIdOp(OpTable &table, llvm::StringRef name, IdQuery query);
/// Adds the three ops whose names are `name` and `.x`, `.y` or `.z`.
void addIdOps(OpTable &table, llvm::StringRef name, IdQuery query);

/// Emits a meeting of the lanes that reach the current op, at which `action`
/// runs for each. A lane that is absent, or past the end, is null.
void emitForEachLane(Decoder &d, std::function<bool(Lanes, Thread &)> action);

/// A bit for each of `lanes` in `members` that has `condition` set.
Slot collectBallot(Lanes lanes, Reg condition, uint64_t members);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWERED_LANES_H
