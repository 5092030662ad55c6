// Arranging the host's loops so that bufferization updates in place the tensors
// that they carry. Otherwise each iteration copies all of a tensor.

#ifndef CG_PASSES_DISPATCH_CARRIEDTENSORS_H
#define CG_PASSES_DISPATCH_CARRIEDTENSORS_H

#include "Passes/Dialects.h"

namespace cg {

void prepareCarriedTensors(mlir::func::FuncOp host);

} // namespace cg

#endif // CG_PASSES_DISPATCH_CARRIEDTENSORS_H
