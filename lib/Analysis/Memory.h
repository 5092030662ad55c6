// Where a buffer lies, and how large it is.

#ifndef CG_ANALYSIS_MEMORY_H
#define CG_ANALYSIS_MEMORY_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::spirv {
enum class StorageClass : uint32_t;
} // namespace mlir::spirv

namespace cg {

enum class MemorySpace { Global, Shared, Private };

/// The space with this number in LLVM, for NVIDIA and AMD alike.
MemorySpace getMemorySpace(uint64_t addressSpace);

/// Built-in variables and push constants count as private.
MemorySpace getMemorySpace(mlir::spirv::StorageClass storage);

/// The space that the attribute of a memref or a tensor allocation names.
MemorySpace getMemorySpace(mlir::Attribute space);

/// The space of a memref, or of a pointer of the llvm or spirv dialect. None
/// for any other type.
std::optional<MemorySpace> getMemorySpace(mlir::Type type);

/// `global`, `shared` or `private`.
llvm::StringRef getName(MemorySpace space);

bool isSharedMemory(mlir::Value buffer);
bool isSharedMemory(mlir::MemRefType type);

/// The allocation, global or argument that `buffer` is a view of.
mlir::Value getRootBuffer(mlir::Value buffer);

/// Not counting the bytes of `gpu.dynamic_shared_memory`, whose type is dynamic
/// even where their number is a constant.
bool hasDynamicShape(mlir::Value value);

/// Each shared buffer starts at a multiple of this: a row of all the banks.
constexpr int64_t sharedBufferAlignment = 128;

/// The bytes that a value of a scalar, vector, array or struct type takes,
/// rounded up.
int64_t getByteSize(mlir::Type type);

/// The bytes that a buffer spans; none if that is not static.
std::optional<int64_t> getBufferBytes(mlir::MemRefType type);

/// The dimensions of its source that `op` leaves out. The op's own method takes
/// every step for 1, and is undefined where the strides then do not match.
llvm::SmallBitVector findDroppedDims(mlir::memref::SubViewOp op);

} // namespace cg

#endif // CG_ANALYSIS_MEMORY_H
