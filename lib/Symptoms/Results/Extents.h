// Which dynamic extents of a function's inputs have to agree.

#ifndef CG_SYMPTOMS_RESULTS_EXTENTS_H
#define CG_SYMPTOMS_RESULTS_EXTENTS_H

#include "cg/Runtime/Signature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace cg::symptoms {

/// For each dynamic extent of the inputs, in order.
using Sizes = std::vector<int64_t>;

/// Sizes to try, the best first: ragged ones that differ wherever the ops
/// allow, ones that fill tiles, 1, large ones, and then others for a program
/// that is undefined on those. Without dynamic extents there is one, which is
/// empty.
std::vector<Sizes> proposeSizes(mlir::func::FuncOp function,
                                const Signature &signature);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_EXTENTS_H
