// Cutting a generic op with a very long body into several.

#ifndef CG_LIB_PASSES_PREPROCESS_CUTBODY_H
#define CG_LIB_PASSES_PREPROCESS_CUTBODY_H

#include "Passes/Dialects.h"

namespace cg {

/// Moves stretches of at least `length` ops from the body of `op` into
/// elementwise ops before it, where none then has more than `maxOperands`.
void cutBody(mlir::linalg::GenericOp op, size_t length, unsigned maxOperands);

} // namespace cg

#endif // CG_LIB_PASSES_PREPROCESS_CUTBODY_H
