// Finding contractions in IR that no step of a pipeline has seen yet.

#ifndef CG_LIB_PASSES_PREPROCESS_INPUTCONTRACTIONS_H
#define CG_LIB_PASSES_PREPROCESS_INPUTCONTRACTIONS_H

#include "Passes/Dialects.h"

namespace cg {

/// The contractions on tensors in `root`, outside kernels. First converts to
/// linalg the TOSA ops that are named in `tosaOps`. Warns that `pass` cannot
/// see into those in `foreignOps`, which the import steps convert.
llvm::SmallVector<mlir::linalg::LinalgOp>
collectContractions(mlir::Operation *root, llvm::StringRef pass,
                    llvm::ArrayRef<llvm::StringRef> tosaOps,
                    llvm::ArrayRef<llvm::StringRef> foreignOps);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_INPUTCONTRACTIONS_H
