// Cutting one reduction into parts that run side by side.

#ifndef CG_PASSES_PREPROCESS_SPLITOP_H
#define CG_PASSES_PREPROCESS_SPLITOP_H

#include "Passes/Dialects.h"

namespace cg {

/// Replaces `op` by an op that reduces each run of `length` steps of `loop`,
/// one that merges their results, and one for any steps that are left. `op` is
/// static and has combiners or a selection, and `loop` is in none of its
/// windows.
void splitOp(mlir::linalg::GenericOp op, unsigned loop, int64_t length);

} // namespace cg

#endif // CG_PASSES_PREPROCESS_SPLITOP_H
