// The LLVM bitcode among the objects of a `gpu.binary`.

#ifndef CG_LLVM_OBJECTS_H
#define CG_LLVM_OBJECTS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace llvm {
class Module;
} // namespace llvm

namespace cg {

std::string writeBitcode(const llvm::Module &module);

/// The first object that is bitcode, or null.
mlir::gpu::ObjectAttr findBitcode(mlir::gpu::BinaryOp binary);

/// Whether `binary` holds what a backend of LLVM has made: assembly, or more.
bool hasMachineCode(mlir::gpu::BinaryOp binary);

/// The binaries that are in `root`, which may be null, at any depth.
llvm::SmallVector<mlir::gpu::BinaryOp> collectBinaries(mlir::Operation *root);

} // namespace cg

#endif // CG_LLVM_OBJECTS_H
