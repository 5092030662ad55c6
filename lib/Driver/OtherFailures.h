// Going on after a kernel fails, to report the others that would.

#ifndef CG_DRIVER_OTHERFAILURES_H
#define CG_DRIVER_OTHERFAILURES_H

#include "Trace/StepRun.h"
#include "cg/Driver/Tool.h"

namespace cg {

/// Takes the kernels that `failure` is about out of `root` and runs the rest of
/// `pipeline` on the others, as often as one fails. If that makes more than one
/// dispatch, lists them in the order of the steps. `root` is of no use
/// afterwards.
void reportOtherFailures(const Tool &tool, const Pipeline &pipeline,
                         mlir::Operation *root, StepFailure failure);

} // namespace cg

#endif // CG_DRIVER_OTHERFAILURES_H
