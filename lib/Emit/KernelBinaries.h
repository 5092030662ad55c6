// The serialized kernels of a module.

#ifndef CG_LIB_EMIT_KERNELBINARIES_H
#define CG_LIB_EMIT_KERNELBINARIES_H

#include "Emit.h"
#include "Runtime/Bundle.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace cg {

/// A kind of object in a `gpu.binary`.
struct ObjectKind {
  Artifact artifact;
  /// As `--emit` and a bundle spell it.
  llvm::StringLiteral format;
  /// For messages.
  llvm::StringLiteral title;
  /// The kind of device that loads it; empty if none does.
  llvm::StringLiteral api;
  /// Whether several can follow each other in one file.
  bool isText;
};

/// `artifact` is neither MLIR nor a bundle.
const ObjectKind &getObjectKind(Artifact artifact);

llvm::SmallVector<mlir::gpu::ObjectAttr> findObjects(mlir::gpu::BinaryOp binary,
                                                     Artifact artifact);

/// Reports an error if `binary` holds nothing that a launcher can load.
mlir::FailureOr<KernelModule> getKernelModule(mlir::gpu::BinaryOp binary);

/// How many parameters `kernel` declares in a module for CUDA or HIP; nothing
/// if `module` has no such kernel.
std::optional<size_t> countParameters(const KernelModule &module,
                                      llvm::StringRef kernel);

} // namespace cg

#endif // CG_LIB_EMIT_KERNELBINARIES_H
