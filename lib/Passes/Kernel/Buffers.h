// Where a buffer comes from, and who may touch it.

#ifndef CG_PASSES_KERNEL_BUFFERS_H
#define CG_PASSES_KERNEL_BUFFERS_H

#include "Analysis/Memory.h"
#include "Passes/Dialects.h"

namespace cg {

/// The `cg.binding` that describes `root`, or null.
BindingOp findBinding(mlir::Value root);

/// The buffer that `buffer` is a cast or a reshape of, or else `buffer`.
mlir::Value skipWholeViews(mlir::Value buffer);

/// Whether two buffers of one function may overlap. Distinct arguments overlap
/// only as views of one binding.
bool mayOverlap(mlir::Value first, mlir::Value second);

/// Whether `op`, or an op in it, may access memory that `buffer` views. `kind`
/// says whether reads, writes or both count.
bool mayAccess(mlir::Operation *op, mlir::Value buffer, Access kind);

/// The access that `function` declares for its argument `index`.
Access getAccess(mlir::func::FuncOp function, unsigned index);
void setAccess(mlir::func::FuncOp function, unsigned index, Access access);

/// The calls of each private function in a module.
class CallSites {
public:
  explicit CallSites(mlir::ModuleOp module);

  /// Empty for a public function, whose arguments come from the launcher.
  llvm::ArrayRef<mlir::func::CallOp> of(mlir::Operation *function) const;

  /// The function that `call` alone calls, or null.
  mlir::func::FuncOp getExclusiveCallee(mlir::func::CallOp call) const;

private:
  mlir::SymbolTable symbols;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::func::CallOp, 1>>
      calls;
};

/// Sets the type of `function` to what its arguments and its return now have.
void updateFunctionType(mlir::func::FuncOp function);

void eraseDeallocs(mlir::Value buffer);

/// Moves what defines `value` above `point`, in the same block.
mlir::LogicalResult hoistAbove(mlir::Value value, mlir::Operation *point);

/// A static buffer in shared memory, allocated at the top of `launch`.
mlir::Value createSharedBuffer(mlir::gpu::LaunchOp launch, mlir::Location loc,
                               llvm::ArrayRef<int64_t> shape,
                               mlir::Type elementType);

/// Writes each of the workgroup-wide `vectors` to a new shared tile with the
/// location beside it, and gives them as read back.
llvm::SmallVector<mlir::Value> passThroughSharedMemory(
    mlir::OpBuilder &builder, mlir::gpu::LaunchOp launch,
    llvm::ArrayRef<std::pair<mlir::Value, mlir::Location>> vectors);

/// The allocations of shared memory in `launch`.
llvm::SmallVector<mlir::memref::AllocOp>
collectSharedBuffers(mlir::gpu::LaunchOp launch);

inline bool isStaticAndDense(mlir::Value buffer) {
  auto type = mlir::cast<mlir::MemRefType>(buffer.getType());
  return type.hasStaticShape() && type.getLayout().isIdentity();
}

/// Elements such as i4 and i48, which lie differently in a vector and in
/// memory.
inline bool hasOddElements(mlir::ShapedType type) {
  return type.getElementType().isIntOrFloat() &&
         (type.getElementTypeBitWidth() < 8 ||
          !llvm::isPowerOf2_32(type.getElementTypeBitWidth()));
}

/// The operands with which a load, store or similar op addresses one buffer.
struct Address {
  mlir::OpOperand *buffer;
  mlir::MutableOperandRange indices;
};

/// The address that `use` is the buffer of; none if it is not such a use.
std::optional<Address> getAddress(mlir::OpOperand &use);

/// How many adjacent elements an op with an `Address` accesses there.
int64_t getAccessWidth(mlir::Operation *op);

/// Whether `alloc` is a matrix in the shared memory of a kernel that we
/// planned, and is only accessed directly, so that its layout can change.
bool isSharedTile(mlir::memref::AllocOp alloc);

/// `empty` filled with the value of `model` if that is a fill, else as it is.
mlir::Value fillLike(mlir::OpBuilder &builder, mlir::Value model,
                     mlir::Value empty);

/// A tensor that holds what `buffer` holds now.
mlir::Value loadTensor(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value buffer);

mlir::bufferization::MaterializeInDestinationOp
storeTensor(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value tensor,
            mlir::Value buffer);

} // namespace cg

#endif // CG_PASSES_KERNEL_BUFFERS_H
