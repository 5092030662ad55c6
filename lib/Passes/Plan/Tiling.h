// Cutting ops and computations into tiles.

#ifndef CG_PASSES_PLAN_TILING_H
#define CG_PASSES_PLAN_TILING_H

#include "Computation.h"

namespace cg {

/// An extent of a tensor, computed without the tensor where that is possible.
mlir::OpFoldResult getTensorExtent(mlir::OpBuilder &builder, mlir::Location loc,
                                   mlir::Value tensor, unsigned dim);

/// The extent of each loop of `op`, from the buffers behind its operands.
llvm::SmallVector<mlir::OpFoldResult> getLoopExtents(mlir::OpBuilder &builder,
                                                     mlir::linalg::LinalgOp op);

/// The greatest value of a size; none if it has no constant bound.
std::optional<int64_t> getUpperBound(mlir::OpFoldResult size);

/// An offset and a size for each loop of an op.
struct Tile {
  /// The tile that covers all of `extents`.
  Tile(mlir::OpBuilder &builder, llvm::ArrayRef<mlir::OpFoldResult> extents);

  /// How many pieces cover each of `loops`. `pieceSizes` has an entry for every
  /// loop of the op; 0 stands for all of it.
  llvm::SmallVector<mlir::OpFoldResult>
  countPieces(mlir::OpBuilder &builder, mlir::Location loc,
              llvm::ArrayRef<unsigned> loops,
              llvm::ArrayRef<int64_t> pieceSizes) const;

  /// Narrows `loop` to piece `index` of pieces of `size`.
  void narrow(mlir::OpBuilder &builder, mlir::Location loc, unsigned loop,
              mlir::OpFoldResult index, int64_t size);

  llvm::SmallVector<mlir::OpFoldResult> offsets, sizes;
};

mlir::OpFoldResult multiplyIndices(mlir::OpBuilder &builder, mlir::Location loc,
                                   llvm::ArrayRef<mlir::OpFoldResult> factors);

/// The digits of `index` in the mixed radix `counts`, outermost first.
llvm::SmallVector<mlir::OpFoldResult>
splitIndex(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value index,
           llvm::ArrayRef<mlir::OpFoldResult> counts);

/// A copy of `op` that computes `tile` from slices of its operands.
mlir::linalg::GenericOp sliceOp(mlir::OpBuilder &builder,
                                mlir::linalg::GenericOp op, const Tile &tile);

/// The same with operands that load or fill just their part. Only for kernels:
/// on the host, a buffer may have changed since it was loaded.
mlir::linalg::GenericOp tileOp(mlir::OpBuilder &builder,
                               mlir::linalg::GenericOp op, const Tile &tile);

/// Replaces `computation` by one that computes and stores only `tile`.
void tileComputation(mlir::OpBuilder &builder, Computation &computation,
                     const Tile &tile);

} // namespace cg

#endif // CG_PASSES_PLAN_TILING_H
