// Tensors to and from the buffers of a function's arguments.

#ifndef CG_FOREIGN_SLICES_H
#define CG_FOREIGN_SLICES_H

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/OpDefinition.h"

namespace cg {

struct SliceBounds {
  llvm::SmallVector<mlir::OpFoldResult> offsets, sizes, strides;
};

/// The sizes of a slice, less the unit ones that a tensor of `shape` drops.
/// Nothing if the slice cannot have that shape.
std::optional<llvm::SmallVector<int64_t>>
matchSliceShape(llvm::ArrayRef<mlir::OpFoldResult> sizes,
                llvm::ArrayRef<int64_t> shape);

/// The part of `buffer` that holds a tensor of `shape`, which has to match.
mlir::Value createSubview(mlir::ImplicitLocOpBuilder &builder,
                          mlir::Value buffer, llvm::ArrayRef<int64_t> shape,
                          const SliceBounds &bounds);

/// What `buffer` holds now, as a tensor of `type`.
mlir::Value loadTensor(mlir::ImplicitLocOpBuilder &builder, mlir::Value buffer,
                       mlir::Type type);

void storeTensor(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                 mlir::Value buffer);

} // namespace cg

#endif // CG_FOREIGN_SLICES_H
