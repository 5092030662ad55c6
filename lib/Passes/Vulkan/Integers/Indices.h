// An index has 64 bits, as on the host and on the other targets.

#ifndef CG_LIB_PASSES_VULKAN_INTEGERS_INDICES_H
#define CG_LIB_PASSES_VULKAN_INTEGERS_INDICES_H

#include "Passes/Dialects.h"

namespace cg {

/// Converts between any two of the scalar integer types and index. Looks
/// through a cast that loses nothing, and folds a constant.
mlir::Value castInteger(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
                        mlir::Type type, bool isSigned = true);

/// Rewrites the index dialect, `scf.index_switch`, `gpu.global_id` and the
/// sizes of views as arith, branches and plainer ids.
void expandIndexOps(mlir::Operation *root);

/// Has arith and math compute on i64 in place of index. The casts that remain
/// are between an index and an i32 or an i64.
void computeIndicesAsI64(mlir::Operation *root);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_INTEGERS_INDICES_H
