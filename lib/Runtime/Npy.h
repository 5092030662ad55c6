// NumPy's .npy files.

#ifndef CG_RUNTIME_NPY_H
#define CG_RUNTIME_NPY_H

#include "cg/Runtime/HostTensor.h"

namespace cg {

/// Reads the file at `path`. The result has the element type `wanted` if the
/// file holds that type or a stand-in for it, and otherwise the file's own.
///
/// Floats that NumPy lacks stand as float32 values, or as their bits in a void
/// or unsigned type of their size. Integers stand as the narrowest NumPy
/// integer that holds them, of either sign.
llvm::Expected<HostTensor> readNpy(llvm::StringRef path, ElementType wanted);

/// Writes `tensor` in version 1 of the format. Floats that NumPy lacks are
/// written as float32, which holds them exactly.
void writeNpy(const HostTensor &tensor, llvm::raw_ostream &os);

} // namespace cg

#endif // CG_RUNTIME_NPY_H
