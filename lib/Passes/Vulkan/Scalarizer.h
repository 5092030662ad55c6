// Computing the elements of a vector op one by one.

#ifndef CG_LIB_PASSES_VULKAN_SCALARIZER_H
#define CG_LIB_PASSES_VULKAN_SCALARIZER_H

#include "cg/Passes/Dialects.h"

namespace cg {

/// The scalars of a vector in row-major order, or a scalar by itself.
using Elements = llvm::SmallVector<mlir::Value>;

/// Emits scalar code for `op`, given the elements of each operand. Returns the
/// elements of each result, or none if `op` has to stay on vectors.
std::optional<llvm::SmallVector<Elements>>
scalarizeOp(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
            llvm::ArrayRef<Elements> operands);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SCALARIZER_H
