// The types of the llvm dialect, in registers and in memory. A pointer is one
// slot, and an aggregate has the slots of its members in a row. In memory, each
// scalar and vector is aligned to its size, as on the CPUs and GPUs in use.

#ifndef CG_INTERPRETER_CORE_AGGREGATES_H
#define CG_INTERPRETER_CORE_AGGREGATES_H

#include "mlir/IR/BuiltinTypes.h"

namespace cg::interp {

/// Whether it is a struct or an array.
bool isAggregate(mlir::Type type);
bool holdsPointers(mlir::Type type);

/// For a scalar, a vector or an aggregate that registers can hold.
std::optional<int64_t> countSlots(mlir::Type type);
/// Appends the type of each of those slots.
void appendSlotTypes(mlir::Type type, llvm::SmallVectorImpl<mlir::Type> &types);
/// The first slot of the member at `path`.
int64_t findMemberSlot(mlir::Type aggregate, llvm::ArrayRef<int64_t> path);

struct MemoryLayout {
  /// Nothing if `type` has scalars other than of 1, 8, 16, 32 or 64 bits.
  static std::optional<MemoryLayout> of(mlir::Type type);

  /// From one element of an array to the next.
  int64_t bytes = 0;
  int64_t alignment = 1;
  /// For a struct, where each member starts.
  llvm::SmallVector<int64_t> offsets = {};
};

/// The memref of rank 1 that lies in memory as `type` does, or null.
mlir::MemRefType getFlatMemRef(mlir::Type type);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_AGGREGATES_H
