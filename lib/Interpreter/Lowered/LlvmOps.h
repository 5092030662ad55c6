// Parts of the llvm dialect that the four of `Ops.h` add to the table.

#ifndef CG_INTERPRETER_LOWERED_LLVMOPS_H
#define CG_INTERPRETER_LOWERED_LLVMOPS_H

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// The same on NVIDIA's and AMD's GPUs.
enum AddressSpace { Generic = 0, Global = 1, Shared = 3, Constant = 4 };

/// Emits a failure if there is none.
std::optional<MemoryLayout> requireLayout(Decoder &d, mlir::Type type);
/// The scalars of which a buffer for `type` is made: its own, or else bytes.
mlir::MemRefType getStorageType(mlir::Type type, const MemoryLayout &layout);
/// Appends the bits of the `count` scalars in `value`. Its integers may be of
/// another width than the op's result.
bool appendConstantBits(mlir::Attribute value, size_t count,
                        llvm::SmallVectorImpl<uint64_t> &bits);
/// It lies in the window of no buffer.
uint64_t getFunctionAddress(llvm::StringRef name);

void addLlvmGlobalOps(OpTable &table);
/// The intrinsics that no op of a higher dialect stands for.
void addLlvmIntrinsics(OpTable &table);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWERED_LLVMOPS_H
