// The size of a dispatch's launch, and the launch itself.

#ifndef CG_FOREIGN_IREE_LAUNCH_H
#define CG_FOREIGN_IREE_LAUNCH_H

#include "Prologue.h"

namespace cg {

/// On a function that is not yet imported: three extents from the command line.
constexpr llvm::StringLiteral workgroupSizeAttrName = "cg.workgroup_size";
constexpr llvm::StringLiteral workgroupCountAttrName = "cg.workgroup_count";

/// What the export of a dispatch says about its launch.
struct LaunchFacts {
  std::optional<llvm::SmallVector<int64_t>> workgroupSize;
  /// The size of its dynamic shared memory.
  std::optional<int64_t> sharedBytes;
  /// Maps the workload to the grid; may be null.
  mlir::Region *countRegion = nullptr;
  /// The values of the workload, by their ordinal.
  llvm::DenseMap<int64_t, mlir::Value> workload;
  /// The grid that the body's hints ask for, x first; empty without one.
  llvm::SmallVector<mlir::Value, 3> hintedGrid;
};

/// Whether `op` is an entry function that asks for workgroup or thread ids
/// outside any launch.
bool needsLaunch(mlir::Operation *op);

/// Whether the body of `function` is that of one thread.
bool readsThreadIds(mlir::func::FuncOp function);

/// Whether `op` is in an `scf.forall` over threads, warps or lanes.
bool isInThreadLoop(mlir::Operation *op);

/// Whether `op` is an `scf.forall` over IREE's workgroups.
bool isWorkgroupLoop(mlir::Operation *op);

/// Turns each `scf.forall` over IREE's workgroups into loops that stride by the
/// workgroup count, or where its results do not just go to bindings, maps it to
/// upstream's blocks.
void resolveWorkgroupLoops(mlir::func::FuncOp function);

/// Whether `op` is an entry point of a `spirv.module` that nothing launches.
bool isSpirvDispatch(mlir::Operation *op);

/// The grid that the command line, the export or a hint gives.
std::optional<std::array<mlir::Value, 3>>
findStatedGrid(mlir::func::FuncOp function, Prologue &prologue,
               const LaunchFacts &facts);

/// Moves the body of `function` into a `gpu.launch`, if it asks for ids.
mlir::LogicalResult wrapInLaunch(mlir::func::FuncOp function,
                                 Prologue &prologue, const LaunchFacts &facts);

} // namespace cg

#endif // CG_FOREIGN_IREE_LAUNCH_H
