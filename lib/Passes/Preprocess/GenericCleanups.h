// Taking from generic ops the operands that would keep them from fusing.

#ifndef CG_LIB_PASSES_PREPROCESS_GENERICCLEANUPS_H
#define CG_LIB_PASSES_PREPROCESS_GENERICCLEANUPS_H

#include "cg/Passes/Dialects.h"

namespace cg {

/// Folds fills and constants into bodies, and drops unused and repeated
/// operands. Upstream's like come with its fusion, and also drop the inits that
/// an op leaves in place.
void addGenericCleanups(mlir::RewritePatternSet &patterns);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_GENERICCLEANUPS_H
