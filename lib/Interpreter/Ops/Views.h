// Building blocks for ops on memrefs and tensors.

#ifndef CG_INTERPRETER_OPS_VIEWS_H
#define CG_INTERPRETER_OPS_VIEWS_H

#include "Interpreter/Core/Decoder.h"
#include "Interpreter/Core/Memory.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/SmallBitVector.h"

namespace cg::interp {

/// Sets `result` to a part of `source`, which must lie within it.
bool takeSlice(Thread &thread, const View &source,
               llvm::ArrayRef<int64_t> offsets, llvm::ArrayRef<int64_t> sizes,
               View &result);

/// The offsets, sizes and strides of an op that names a part of a view.
class ViewSlice {
public:
  /// `dropped` marks the dimensions that the part lacks.
  ViewSlice(Decoder &d, mlir::OffsetSizeAndStrideOpInterface op,
            llvm::SmallBitVector dropped);

  /// Sets `result` to the part of `source`. If `mayOverrun`, it is an error
  /// only to access what lies outside `source`, not to name it.
  bool apply(Thread &thread, const View &source, View &result,
             bool mayOverrun = false) const;

private:
  Regs offsets, sizes, strides;
  llvm::SmallBitVector dropped;
};

/// Fails unless `view` has all that is static in `type`.
bool checkType(Thread &thread, const View &view, mlir::ShapedType type);

/// Emits the allocation of `result`, left uninitialized.
void emitAllocation(Decoder &d, mlir::Value result, const Regs &sizes,
                    Storage storage);
void emitDeallocation(Decoder &d, mlir::Value memref);
void emitViewCopy(Decoder &d, ViewReg from, ViewReg to);
void emitFill(Decoder &d, ViewReg target, Reg element);
/// Emits the access to one element.
void emitLoad(Decoder &d, ViewReg source, const Regs &index, Reg result);
void emitStore(Decoder &d, ViewReg target, const Regs &index, Reg value);
/// Emits the access to the part of a view that a vector covers.
void emitVectorLoad(Decoder &d, mlir::Value memref, const Regs &index,
                    mlir::Value vector, int64_t alignment = 0);
void emitVectorStore(Decoder &d, mlir::Value memref, const Regs &index,
                     mlir::Value vector, int64_t alignment = 0);
/// For an op that writes to `destination`: the view to write to. That is
/// `destination` itself for a memref, and for a tensor its copy `result`.
ViewReg emitUpdate(Decoder &d, mlir::Value destination, mlir::Value result);

/// Calls `visit` with the bits of each element of `attr`, or just one for a
/// splat. Returns false if the attribute does not give them.
bool readElements(mlir::ElementsAttr attr,
                  llvm::function_ref<void(uint64_t)> visit);
/// A buffer of `type` that holds `attr`. On failure, emits that.
std::optional<View> createConstant(Decoder &d, mlir::ShapedType type,
                                   mlir::ElementsAttr attr, Storage storage,
                                   mlir::Location origin);

bool isWorkgroupMemory(mlir::Type memref);
bool isPrivateMemory(mlir::Type memref);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_VIEWS_H
