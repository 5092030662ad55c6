// Integers that are wider than the target's, and the ops that it lacks for
// those of 64 bits.

#ifndef CG_LIB_PASSES_VULKAN_INTEGERS_WIDEINTEGERS_H
#define CG_LIB_PASSES_VULKAN_INTEGERS_WIDEINTEGERS_H

#include "Dialect/Targets.h"
#include "Passes/Dialects.h"

namespace cg {

/// Whether `op` has to change if integers of `width` are computed on pairs.
bool needsEmulation(mlir::Operation *op, unsigned width, const Target &target);

/// Rewrites a scalar `op` on integers of 64 bits or more, if neither the target
/// nor upstream's emulation has it.
void expandWideIntegerOp(mlir::Operation *op, const Target &target);

/// Leaves only the arithmetic that `target` has. An index is computed as an
/// i64, and an integer that is too wide as a pair of scalars.
mlir::LogicalResult emulateWideIntegers(mlir::Operation *root,
                                        const Target &target);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_INTEGERS_WIDEINTEGERS_H
