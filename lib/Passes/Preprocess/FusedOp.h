// Building one generic op out of two.

#ifndef CG_LIB_PASSES_PREPROCESS_FUSEDOP_H
#define CG_LIB_PASSES_PREPROCESS_FUSEDOP_H

#include "Passes/Dialects.h"

namespace cg {

/// An elementwise op that is to be computed inside a later op.
struct Fusion {
  mlir::linalg::GenericOp producer, consumer;
  /// From the consumer's loops to the producer's.
  mlir::AffineMap loops;
  /// Whether the producer's results follow the consumer's in the fused op.
  bool keepsProducer = false;
};

/// The fusion in which `consumer` reads at `read` what `producer` has at `own`,
/// a permutation. None if `consumer` also needs the producer at another point.
std::optional<Fusion> planFusion(mlir::linalg::GenericOp producer,
                                 mlir::AffineMap own,
                                 mlir::linalg::GenericOp consumer,
                                 mlir::AffineMap read);

/// The fused op, in no block. Null if its operands would not bound its loops.
mlir::OwningOpRef<mlir::linalg::GenericOp> buildFusedOp(Fusion fusion);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_FUSEDOP_H
