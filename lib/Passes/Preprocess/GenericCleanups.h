// Taking from generic ops the operands that would keep them from fusing.

#ifndef CG_LIB_PASSES_PREPROCESS_GENERICCLEANUPS_H
#define CG_LIB_PASSES_PREPROCESS_GENERICCLEANUPS_H

#include "Passes/Dialects.h"

namespace cg {

/// Drops unused and repeated operands. Upstream's like also drops the inits
/// that an op leaves in place.
void addOperandCleanups(mlir::RewritePatternSet &patterns);

/// Has a body use the scalar that an input is filled with.
void addFillInlining(mlir::RewritePatternSet &patterns);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_GENERICCLEANUPS_H
