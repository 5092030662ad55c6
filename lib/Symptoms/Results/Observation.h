// What the values within a program tell.

#ifndef CG_SYMPTOMS_RESULTS_OBSERVATION_H
#define CG_SYMPTOMS_RESULTS_OBSERVATION_H

#include "Reference.h"

namespace cg::symptoms {

/// Runs both versions of a program, and puts into `finding` the first call or
/// launch that leaves something else in `after`.
void findFirstBadDispatch(Reference &reference, mlir::Operation *before,
                          mlir::Operation *after, Finding &finding);

/// Likewise for the first loop or structured op in the finding's function.
void findFirstBadOp(Reference &reference, mlir::Operation *before,
                    mlir::Operation *after, Finding &finding);

/// The first value of each scalar, vector and small tensor in `root`.
ObservedValues observeFirstValues(mlir::Operation *root,
                                  const Conditions &conditions);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_OBSERVATION_H
