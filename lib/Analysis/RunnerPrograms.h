// Programs that are written for upstream's `mlir-runner`.

#ifndef CG_ANALYSIS_RUNNERPROGRAMS_H
#define CG_ANALYSIS_RUNNERPROGRAMS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cg {

/// Whether `op` prints, or calls a function whose name says that it does.
bool isPrint(mlir::Operation *op);

/// Such a program leaves all its functions public. These are the ones that it
/// calls with vectors or with buffers of open shape, and that are therefore
/// compiled and judged only as parts of their callers.
llvm::SmallPtrSet<mlir::Operation *, 4>
findRunnerHelpers(mlir::ModuleOp module);

} // namespace cg

#endif // CG_ANALYSIS_RUNNERPROGRAMS_H
