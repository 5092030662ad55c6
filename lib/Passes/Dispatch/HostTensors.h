// Preparing the tensors of host code for upstream's bufferization.

#ifndef CG_PASSES_DISPATCH_HOSTTENSORS_H
#define CG_PASSES_DISPATCH_HOSTTENSORS_H

#include "Passes/Dialects.h"

namespace cg {

mlir::MemRefType getDenseType(mlir::Type tensor);

/// A loaded tensor keeps its value when its buffer is overwritten. One-shot
/// bufferization assumes that this never happens, so this copies where it does.
void copyOverwrittenLoads(mlir::func::FuncOp host);

} // namespace cg

#endif // CG_PASSES_DISPATCH_HOSTTENSORS_H
