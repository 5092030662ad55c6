// The parts of cg-import-rocmlir.

#ifndef CG_FOREIGN_ROCMLIR_ROCMLIR_H
#define CG_FOREIGN_ROCMLIR_ROCMLIR_H

#include "Foreign/Syntax/ForeignOps.h"
#include "Foreign/Syntax/ForeignTypes.h"
#include "TensorBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace cg {

/// The shape and elements of a `!migraphx.shaped` or of a tensor.
mlir::RankedTensorType getLogicalType(mlir::Type type);

/// Converts the migraphx ops of `function`, and its signature.
mlir::LogicalResult convertMigraphx(mlir::func::FuncOp function);

/// The result of the migraphx op `op`, as a signless tensor of logical shape
/// like its `operands`. For an elementwise op, see the next function.
mlir::FailureOr<mlir::Value> convertMigraphxOp(TensorBuilder &builder,
                                               mlir::Operation *op,
                                               mlir::ValueRange operands);
mlir::FailureOr<mlir::Value>
convertMigraphxElementwise(TensorBuilder &builder, mlir::Operation *op,
                           mlir::ValueRange operands);

/// Converts the rock ops of `function`, and the buffers around them to tensors.
mlir::LogicalResult convertRock(mlir::func::FuncOp function);

/// The view that `transform` makes of the tensor `source`.
mlir::Value readThrough(TensorBuilder &builder, const TransformMap &transform,
                        mlir::Value source);

/// The source after `view` is written through `transform`. `getSource` gives it
/// as it was, and is called only if some of that may remain.
mlir::Value writeThrough(TensorBuilder &builder, const TransformMap &transform,
                         mlir::Value view,
                         llvm::function_ref<mlir::Value()> getSource);

} // namespace cg

#endif // CG_FOREIGN_ROCMLIR_ROCMLIR_H
