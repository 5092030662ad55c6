// What the steps that serialize NVIDIA kernels share.

#ifndef CG_PASSES_CUDA_TOOLCHAIN_H
#define CG_PASSES_CUDA_TOOLCHAIN_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace cg {

/// The path of `file` in the CUDA toolkit; none if it has none. An empty
/// `toolkit` stands for the first of the usual places that has the file.
std::optional<std::string> findInToolkit(llvm::StringRef toolkit,
                                         llvm::StringRef file);

/// Reports an error at `op` and returns null if LLVM does not know `target`.
std::unique_ptr<llvm::TargetMachine>
createTargetMachine(mlir::NVVM::NVVMTargetAttr target, mlir::Operation *op);

/// Turns the contents of one object into those of the next.
using Translation = llvm::function_ref<mlir::FailureOr<std::string>(
    mlir::gpu::BinaryOp, mlir::NVVM::NVVMTargetAttr, llvm::StringRef)>;

/// Adds an object of format `to`, made by `translate`, to each binary that has
/// one of format `from` for NVIDIA and lacks that. Binaries run in parallel.
mlir::LogicalResult deriveObjects(mlir::ModuleOp module,
                                  mlir::gpu::CompilationTarget from,
                                  mlir::gpu::CompilationTarget to,
                                  Translation translate);

mlir::gpu::ObjectAttr getObject(mlir::NVVM::NVVMTargetAttr target,
                                mlir::gpu::CompilationTarget format,
                                llvm::StringRef contents);

} // namespace cg

#endif // CG_PASSES_CUDA_TOOLCHAIN_H
