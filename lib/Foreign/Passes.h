// The passes that bring imported IR to upstream and cg ops.

#ifndef CG_FOREIGN_PASSES_H
#define CG_FOREIGN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Foreign/Passes.h.inc"

/// `cg-import-iree`, which also takes what only the interpreter can run: llvm
/// kernels, and tensors that threads share.
std::unique_ptr<mlir::Pass> createImportIreeForInterpreter();
/// Gives the interpreter the ops that this leaves.
void addIreeInterpreterOps();

} // namespace cg

#endif // CG_FOREIGN_PASSES_H
