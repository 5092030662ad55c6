// Recognizing reductions that give the same result in any order.

#ifndef CG_PASSES_PLAN_REDUCTIONS_H
#define CG_PASSES_PLAN_REDUCTIONS_H

#include "Passes/Dialects.h"

namespace cg {

/// If each result of `op` folds a value into itself with one associative op,
/// the kinds of those ops.
std::optional<llvm::SmallVector<mlir::vector::CombiningKind>>
matchCombiners(mlir::linalg::LinalgOp op);

/// Whether `op` is a reduction that folds floats by a combiner of `kind`. In
/// another order a sum rounds differently, and a product may also overflow.
bool foldsFloats(mlir::linalg::LinalgOp op, mlir::vector::CombiningKind kind);

/// What `op`, which has combiners, folds into result `index`.
mlir::Value getTerm(mlir::linalg::LinalgOp op, unsigned index);

/// A reduction like argmax: one comparison of a key with the best so far
/// decides whether all results take the values of the current element.
struct Selection {
  /// The result that holds the best key.
  unsigned key;
  /// True in the body where the current element is taken.
  mlir::Value condition;
  /// Finds the best of several keys.
  mlir::vector::CombiningKind kind;
  /// Whether the first of equal keys is kept, rather than the last.
  bool keepsFirst;
};

std::optional<Selection> matchSelection(mlir::linalg::LinalgOp op);

/// The value that `kind` leaves any other unchanged with.
mlir::TypedAttr getNeutralValue(mlir::vector::CombiningKind kind,
                                mlir::Type type);

} // namespace cg

#endif // CG_PASSES_PLAN_REDUCTIONS_H
