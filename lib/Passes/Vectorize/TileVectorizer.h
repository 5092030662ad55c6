// Building blocks for computing one tile of a computation on vectors.

#ifndef CG_PASSES_VECTORIZE_TILEVECTORIZER_H
#define CG_PASSES_VECTORIZE_TILEVECTORIZER_H

#include "Passes/Plan/Computation.h"

namespace cg {

/// The dimensions of a vector, as loops of the root op.
using Domain = llvm::SmallVector<unsigned, 4>;

class TileVectorizer {
public:
  explicit TileVectorizer(PlannedComputation &computation);

  /// The parallel loops that the tile spans, in the order of the result.
  Domain getParallelDomain() const;

  mlir::VectorType getType(const Domain &domain, mlir::Type element) const;

  /// `value` everywhere: a scalar, or a vector over `from`, a part of `domain`.
  mlir::Value spread(mlir::Value value, const Domain &from,
                     const Domain &domain);
  mlir::Value splat(mlir::TypedAttr value, const Domain &domain);

  /// Each position's distance from the tile's start along `loop`, as `index`.
  mlir::Value getCoordinates(unsigned loop, const Domain &domain);

  /// Whether those distances are below `extent`; null if they all are.
  mlir::Value isBelow(unsigned loop, mlir::OpFoldResult extent,
                      const Domain &domain);

  /// The tile of an operand; zero where it runs past the operand's end.
  mlir::Value read(mlir::OpOperand *operand, const Domain &domain);

  /// What the root's result `index` starts from.
  mlir::Value readInit(unsigned index, const Domain &domain);

  /// Evaluates `value`, in the body of `op`, at each position of `domain`.
  /// `vectors` holds the values known so far, and gains the new ones.
  mlir::Value evaluate(mlir::linalg::GenericOp op, mlir::Value value,
                       const Domain &domain, mlir::IRMapping &vectors);

  /// Evaluates all that the elementwise `op` yields.
  llvm::SmallVector<mlir::Value> evaluateResults(mlir::linalg::GenericOp op,
                                                 const Domain &domain);

  /// Folds `terms`, which are over `domain`, into `init`, which is over the
  /// parallel domain.
  mlir::Value merge(mlir::vector::CombiningKind kind, mlir::Value terms,
                    const Domain &domain, mlir::Value init);

  /// Applies `step` once for each tile of the reduction, starting from `inits`.
  /// It gets the number of the tile, and returns the next values.
  using Step = llvm::function_ref<llvm::SmallVector<mlir::Value>(
      mlir::Value, mlir::ValueRange)>;
  llvm::SmallVector<mlir::Value> reduce(mlir::ValueRange inits, Step step);

  /// Computes the epilogue from the root's `results`, stores everything, and
  /// erases the computation on tensors.
  void finish(mlir::ValueRange results, const Domain &domain);

  PlannedComputation &computation;
  mlir::OpBuilder builder;
  mlir::Location loc;
  /// The statistics computed so far, over the parallel domain.
  mlir::IRMapping statistics;

private:
  mlir::Value readTensor(mlir::Value tensor, mlir::AffineMap map,
                         const Domain &domain);
};

/// Each replaces the computation by vector code.
void vectorizeContraction(TileVectorizer &vectorizer);
void vectorizeElementwise(TileVectorizer &vectorizer);
void vectorizeReduction(TileVectorizer &vectorizer);
void vectorizeRows(TileVectorizer &vectorizer);

} // namespace cg

#endif // CG_PASSES_VECTORIZE_TILEVECTORIZER_H
