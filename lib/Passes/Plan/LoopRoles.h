// What the loops of a linalg op do, read from its indexing maps and its body.

#ifndef CG_PASSES_PLAN_LOOPROLES_H
#define CG_PASSES_PLAN_LOOPROLES_H

#include "Dialect/Targets.h"
#include "Passes/Dialects.h"

namespace cg {

/// Whether a box of iterations reads a box through `map`: each result is a
/// constant, or a sum of positive multiples of loops.
bool isTileable(mlir::AffineMap map);

/// Whether every operand can be tiled, and tiles of the parallel loops write
/// disjoint parts that cover the results.
bool isTileable(mlir::linalg::LinalgOp op);

/// How far a step of `loop` moves `expr`, a result of such a map.
int64_t getStep(mlir::AffineExpr expr, unsigned loop);

/// The parallel loops in the order of the first result's dimensions, so that
/// the last walks adjacent elements. `op` must be tileable.
llvm::SmallVector<unsigned> getParallelLoops(mlir::linalg::LinalgOp op);

/// The loops that the last dimension of `operand` depends on include `loop`.
bool isInnermostFor(mlir::linalg::LinalgOp op, mlir::OpOperand *operand,
                    unsigned loop);

/// The input of `op` that takes the most memory; null if none takes any.
mlir::OpOperand *getLargestInput(mlir::linalg::LinalgOp op);

/// Whether the body of `op` adds a product to its one result.
bool sumsProducts(mlir::linalg::LinalgOp op);

/// An op seen as `result[m, n] += lhs[m, k] * rhs[k, n]`. Batches and the
/// windows of a convolution are further loops, which take one value at a time.
struct Contraction {
  mlir::OpOperand *lhs, *rhs;
  /// `n` comes later in the result than `m`.
  unsigned m, n, k;
  /// What the body multiplies: its arguments, or casts of them.
  mlir::Value lhsFactor, rhsFactor;
  /// All the loops that could be `m`, and `n`, in the order of the result. A
  /// tile may span several, such as the height and the width of an image.
  llvm::SmallVector<unsigned> rows, columns;

  /// Whether it multiplies like types as some target's matrix unit does: f16,
  /// bf16 or f32 into 32 bits or fewer, or signed i8 into i32.
  bool suitsTensorCores() const;
  /// Whether those types are f16 or bf16, which every matrix unit is built for.
  bool multipliesHalves() const;
};

/// With `allowsZeroPoints`, a factor may be less some integer. Padding the
/// operands with zeros then changes the sum.
std::optional<Contraction> matchContraction(mlir::linalg::LinalgOp op,
                                            bool allowsZeroPoints = false);

/// The `k` of the instruction of `unit` for operands of `type`; 0 for none.
int64_t getMatrixDepth(const MatrixUnit &unit, mlir::Type type);

} // namespace cg

#endif // CG_PASSES_PLAN_LOOPROLES_H
