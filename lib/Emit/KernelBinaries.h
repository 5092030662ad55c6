// The serialized kernels of a module.

#ifndef CG_LIB_EMIT_KERNELBINARIES_H
#define CG_LIB_EMIT_KERNELBINARIES_H

#include "cg/Runtime/Bundle.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace cg {

/// The objects of `binary` that are for an NVIDIA GPU and have this format.
llvm::SmallVector<mlir::gpu::ObjectAttr>
getNvvmObjects(mlir::gpu::BinaryOp binary, mlir::gpu::CompilationTarget format);

/// Reports an error if `binary` holds nothing that a launcher can load.
mlir::FailureOr<KernelModule> getKernelModule(mlir::gpu::BinaryOp binary);

/// How many parameters the compiled `kernel` declares; nothing if `module` has
/// no such kernel.
std::optional<size_t> countParameters(const KernelModule &module,
                                      llvm::StringRef kernel);

} // namespace cg

#endif // CG_LIB_EMIT_KERNELBINARIES_H
