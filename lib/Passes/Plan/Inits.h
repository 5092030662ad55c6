// Whether a linalg op replaces all of an init. Upstream takes that for granted
// wherever the body does not read the init.

#ifndef CG_PASSES_PLAN_INITS_H
#define CG_PASSES_PLAN_INITS_H

#include "Passes/Dialects.h"

namespace cg {

/// Whether the indexing map of `init` reaches each of its elements, as that of
/// a row or a diagonal does not.
bool reachesAllOf(mlir::linalg::LinalgOp op, mlir::OpOperand *init);

/// Whether the results of `op` do not depend on the elements of `init`. They do
/// if a loop that the map leaves out may be empty.
bool ignoresInit(mlir::linalg::LinalgOp op, mlir::OpOperand *init);

/// Has the body of each generic op in `root` read the inits that it may leave
/// in place, so that bufferization keeps them. Folding undoes this.
void readKeptInits(mlir::Operation *root);

/// Whether an element of `init` may be -0. No other sum that starts there can
/// be, so only then do added terms of +0 matter.
bool mayHoldNegativeZero(mlir::Value init);

} // namespace cg

#endif // CG_PASSES_PLAN_INITS_H
