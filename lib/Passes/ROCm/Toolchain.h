// What the steps that serialize AMD kernels share.

#ifndef CG_PASSES_ROCM_TOOLCHAIN_H
#define CG_PASSES_ROCM_TOOLCHAIN_H

#include "Passes/Serialize/Serialization.h"

namespace cg {

/// The path of a device library such as `ocml.bc`. An empty `folder` stands for
/// the usual places.
std::optional<std::string> findDeviceLibrary(llvm::StringRef folder,
                                             llvm::StringRef file);

/// The path of `ld.lld`, likewise.
std::optional<std::string> findLinker(llvm::StringRef folder);

/// The `BackendOf` for `#rocdl.target`.
std::optional<Backend> getAmdBackend(mlir::Attribute target);

} // namespace cg

#endif // CG_PASSES_ROCM_TOOLCHAIN_H
