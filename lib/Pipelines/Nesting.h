// The limit on nesting, for IR that has been read. Text is refused before it is
// parsed. Bytecode is read without recursion, but all that follows recurses.

#ifndef CG_LIB_PIPELINES_NESTING_H
#define CG_LIB_PIPELINES_NESTING_H

#include "mlir/IR/Operation.h"

namespace cg {

bool hasTooDeepRegions(mlir::Operation *root);

/// Types and locations count too. The regions must not be too deep.
bool hasTooDeepAttributes(mlir::Operation *root);

} // namespace cg

#endif // CG_LIB_PIPELINES_NESTING_H
