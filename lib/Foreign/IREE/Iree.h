// The parts of cg-import-iree.

#ifndef CG_FOREIGN_IREE_IREE_H
#define CG_FOREIGN_IREE_IREE_H

#include "Foreign/Syntax/ForeignOps.h"
#include "Launch.h"
#include "mlir/IR/BuiltinOps.h"

namespace cg {

/// Converts `util.func` and its calls and returns.
void convertFunctions(mlir::ModuleOp module);

/// Puts the body of each dispatch in the place of its `flow.dispatch`, and
/// removes the executables that were called.
mlir::LogicalResult inlineDispatches(mlir::ModuleOp module);

/// Has entry points take and give tensors, not buffer views and fences.
void unwrapEntryPoints(mlir::ModuleOp module);

/// Replaces the loads of immutable globals, and removes all globals.
void convertGlobals(mlir::ModuleOp module);

/// Makes a `func.func` with a memref for each binding of each dispatch that is
/// an `llvm.func`.
void raiseLoweredKernels(mlir::ModuleOp module);

/// Likewise for each that is a `spirv.func`, which the new function launches.
mlir::LogicalResult launchSpirvKernels(
    mlir::ModuleOp module,
    llvm::function_ref<LaunchFacts(mlir::func::FuncOp)> getFacts);

/// What IREE states of its bindings before either conversion.
constexpr int64_t loweredBindingAlignment = 64;

/// Gives a buffer to the iterations of a parallel loop that all scatter into
/// the whole of one tensor.
mlir::LogicalResult shareStoredTensors(mlir::Operation *root);

/// A swizzle hint means nothing, unless loads to LDS have applied it already.
mlir::LogicalResult refusePendingSwizzles(mlir::func::FuncOp function);

/// Replaces the ops that compute by upstream's.
mlir::LogicalResult expandOps(mlir::Operation *root, bool isForInterpreter);

/// The one op that `expandOps` leaves to the interpreter. It takes a tensor
/// from each thread of a workgroup, and gives all the elements that any has.
constexpr llvm::StringLiteral sharedTensorOpName = "iree_gpu.value_barrier";

/// Converts checks and the ops that hide constants from folding.
mlir::LogicalResult convertChecks(mlir::ModuleOp module);

/// Keeps one variant of each executable: that for CUDA, or else the first.
void selectVariants(mlir::ModuleOp module);

/// The exports and dispatch configurations that name `function`.
llvm::SmallVector<mlir::Operation *>
findExports(mlir::FunctionOpInterface function);

/// Moves the contents of executables to `module`, and removes those and the
/// exports.
mlir::LogicalResult unwrapExecutables(mlir::ModuleOp module);

/// Makes arguments of the push constants, and assertions of what is assumed of
/// them. Adds the workload to `facts`.
mlir::LogicalResult convertScalars(mlir::func::FuncOp function,
                                   Prologue &prologue, LaunchFacts &facts);

/// Makes arguments of the subspans, and converts their loads and stores.
mlir::LogicalResult convertBindings(mlir::func::FuncOp function,
                                    Prologue &prologue);

/// Puts `dense`, which starts at the view's first element, in the place of the
/// memref `subspan`, whose type may count from the start of the binding.
mlir::LogicalResult replaceMemrefSubspan(mlir::Value subspan,
                                         mlir::Value dense);

/// Removes the memory spaces that mean global memory, and those of tensors.
void removeGlobalMemorySpaces(mlir::Operation *root);

/// Has each load through an AMD buffer descriptor say so, since IREE counts on
/// the zeros that it gives outside the buffer.
void keepCheckedLoads(mlir::Operation *root);

/// Accesses memory directly where IREE goes through an AMD buffer descriptor.
mlir::LogicalResult removeBufferDescriptors(mlir::Operation *root);

/// The workgroup size in the attributes of `op`, an export or a function.
std::optional<llvm::SmallVector<int64_t>>
getStatedWorkgroupSize(mlir::Operation *op);

std::optional<int64_t> getStatedSubgroupSize(mlir::func::FuncOp function);

/// Has one thread run each op that is not yet distributed to the threads.
void runUndistributedOpsOnce(mlir::func::FuncOp function,
                             const LaunchFacts &facts);

/// Notes the pasted workgroup tile and size on the linalg ops of `function`.
void addTuningHints(mlir::func::FuncOp function, const LaunchFacts &facts);

} // namespace cg

#endif // CG_FOREIGN_IREE_IREE_H
