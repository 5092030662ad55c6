// The parts of a pass object that slicing needs and upstream does not publish.

#ifndef CG_PIPELINES_PASSACCESS_H
#define CG_PIPELINES_PASSACCESS_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace cg {

/// If `pass` stands for a nested pass manager, returns that. Valid until the
/// enclosing manager runs, which merges neighbours.
mlir::OpPassManager *getNestedManager(mlir::Pass &pass);

std::unique_ptr<mlir::Pass> clonePass(const mlir::Pass &pass);

bool canSchedulePassOn(const mlir::Pass &pass,
                       mlir::RegisteredOperationName op);

/// Whether the pass is bound to an op interface, such as that of functions.
bool needsInterface(const mlir::Pass &pass);

/// Whether the pass itself signalled failure in its last run, as opposed to the
/// verifier after it.
bool hasSignalledFailure(mlir::Pass &pass);

} // namespace cg

#endif // CG_PIPELINES_PASSACCESS_H
