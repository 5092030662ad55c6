// Adds to the dump of a nested op what it needs of its surroundings.

#ifndef CG_FOREIGN_LOG_COMPLETION_H
#define CG_FOREIGN_LOG_COMPLETION_H

#include "mlir/IR/BuiltinOps.h"

namespace cg {

/// Declares the functions, globals and kernels that `module` names and lacks.
/// Returns their names.
llvm::SmallVector<std::string> declareMissingSymbols(mlir::ModuleOp module);

/// What the export of `function` in the IR `dump` says about its launch, as the
/// text of an `iree_codegen.dispatch_config`; empty if it says nothing.
std::string describeLaunch(llvm::StringRef dump, llvm::StringRef function);

} // namespace cg

#endif // CG_FOREIGN_LOG_COMPLETION_H
