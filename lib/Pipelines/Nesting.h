// The limit on nesting, for IR that has been read. Text is refused before it is
// parsed. Bytecode is read without recursion, but all that follows recurses.

#ifndef CG_LIB_PIPELINES_NESTING_H
#define CG_LIB_PIPELINES_NESTING_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Operation.h"

namespace cg {

bool hasTooDeepRegions(mlir::Operation *root);

/// Types and locations count too. The regions must not be too deep.
bool hasTooDeepAttributes(mlir::Operation *root);

/// MLIR reads bytecode's deep attributes in quadratic time, and a damaged one
/// that contains itself for ever. Under `config` it then fails early instead,
/// with `isTooDeep` set.
void stopAtDeepAttributes(const mlir::ParserConfig &config, bool &isTooDeep);

} // namespace cg

#endif // CG_LIB_PIPELINES_NESTING_H
