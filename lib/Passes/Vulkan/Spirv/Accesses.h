// The buffers of a kernel, and what it does with each.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_ACCESSES_H
#define CG_LIB_PASSES_VULKAN_SPIRV_ACCESSES_H

#include "Passes/Dialects.h"

namespace cg {

/// A load, store or atomic op on adjacent scalars, or a load or store of a
/// matrix.
struct BufferAccess {
  mlir::Operation *op;
  /// An i32 that counts scalars from the start of the buffer.
  mlir::Value index;
  /// 0 for a matrix.
  int64_t count;
  /// In bytes.
  int64_t alignment;
  bool reads, writes;

  bool isAtomic() const { return reads && writes; }
};

struct KernelBuffer {
  /// An argument, an allocation or a `memref.get_global`.
  mlir::Value root;
  mlir::Type scalar;
  llvm::SmallVector<BufferAccess> accesses;

  bool isRead() const;
  bool isWritten() const;
};

/// The buffer arguments of `kernel` in order, and then the other buffers that
/// it accesses. Leaves out the accesses that it cannot trace to one buffer.
llvm::SmallVector<KernelBuffer> findBuffers(mlir::gpu::GPUFuncOp kernel);

/// The scalars that a value of `type` consists of.
int64_t countScalars(mlir::Type type);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_ACCESSES_H
