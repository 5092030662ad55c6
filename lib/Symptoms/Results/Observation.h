// What the values within a program tell.

#ifndef CG_SYMPTOMS_RESULTS_OBSERVATION_H
#define CG_SYMPTOMS_RESULTS_OBSERVATION_H

#include "Executor.h"

namespace cg::symptoms {

/// Runs a program as it was before a step, or after it.
using Observe =
    llvm::function_ref<CallResult(bool isAfter, interp::Observer &)>;

/// Runs both versions, and puts into `finding` the first call or launch that
/// leaves something else after the step.
void findFirstBadDispatch(Observe observe, Finding &finding);

/// Likewise for the first loop or structured op in the finding's function.
void findFirstBadOp(Observe observe, Finding &finding);

/// The first value of each scalar, vector and small tensor in `root`.
ObservedValues observeFirstValues(mlir::Operation *root,
                                  const Conditions &conditions);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_OBSERVATION_H
