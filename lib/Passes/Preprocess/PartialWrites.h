// Rewriting the generic ops that write only a part of a result, or none of it.

#ifndef CG_LIB_PASSES_PREPROCESS_PARTIALWRITES_H
#define CG_LIB_PASSES_PREPROCESS_PARTIALWRITES_H

#include "Passes/Dialects.h"

namespace cg {

/// Afterwards the indexing map of each result reaches all of it, as upstream's
/// canonicalization, size queries and bufferization assume.
void addPartialWriteDecompositions(mlir::RewritePatternSet &patterns);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_PARTIALWRITES_H
