// The tensor ops that bufferization lacks, or leaves to a host that cannot read
// their operands.

#ifndef CG_PASSES_PREPROCESS_TENSOROPS_H
#define CG_PASSES_PREPROCESS_TENSOROPS_H

#include "Passes/Dialects.h"

namespace cg {

void addTensorDecompositions(mlir::RewritePatternSet &patterns);

} // namespace cg

#endif // CG_PASSES_PREPROCESS_TENSOROPS_H
