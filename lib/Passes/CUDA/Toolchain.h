// What the steps that serialize NVIDIA kernels share.

#ifndef CG_PASSES_CUDA_TOOLCHAIN_H
#define CG_PASSES_CUDA_TOOLCHAIN_H

#include "Passes/Serialize/Serialization.h"

namespace cg {

/// The path of `file` in the CUDA toolkit; none if it has none. An empty
/// `toolkit` stands for the first of the usual places that has the file.
std::optional<std::string> findInToolkit(llvm::StringRef toolkit,
                                         llvm::StringRef file);

/// The `BackendOf` for `#nvvm.target`.
std::optional<Backend> getNvidiaBackend(mlir::Attribute target);

} // namespace cg

#endif // CG_PASSES_CUDA_TOOLCHAIN_H
