// Checked access to memory. Every op that touches a buffer goes through here.

#ifndef CG_INTERPRETER_CORE_MEMORY_H
#define CG_INTERPRETER_CORE_MEMORY_H

#include "Thread.h"

namespace cg::interp {

/// Sets `view` to a new dense buffer that the current op leaves uninitialized.
bool allocate(Thread &thread, View &view, ElementLayout element,
              llvm::ArrayRef<int64_t> shape, Storage storage);
/// As above, but zeroed and with the given taint.
bool allocate(Thread &thread, View &view, ElementLayout element,
              llvm::ArrayRef<int64_t> shape, Storage storage, Taint taint);
/// Sets `view` to the workgroup's one buffer for `key`, which the first thread
/// to ask allocates.
bool getSharedBuffer(Thread &thread, const void *key, View &view,
                     ElementLayout element, llvm::ArrayRef<int64_t> shape);
/// Frees a heap buffer.
bool deallocate(Thread &thread, const View &view);

/// Sets `position` to that of the element at `index`, which must be in bounds.
bool locate(Thread &thread, const View &view, llvm::ArrayRef<int64_t> index,
            int64_t &position);
bool locate(Thread &thread, const View &view, llvm::ArrayRef<Reg> index,
            int64_t &position);
/// As `locate`, for `count` elements along the last dimension.
bool locateRow(Thread &thread, const View &view, llvm::ArrayRef<int64_t> index,
               int64_t count, int64_t &position);
/// Fails unless the address of `position` is a multiple of `bytes`.
bool checkAlignment(Thread &thread, const View &view, int64_t position,
                    int64_t bytes);

/// Access consecutive scalars, which must lie within the buffer.
bool load(Thread &thread, const View &view, int64_t position,
          llvm::MutableArrayRef<Slot> scalars,
          AccessKind kind = AccessKind::Read);
bool store(Thread &thread, const View &view, int64_t position,
           llvm::ArrayRef<Slot> scalars, AccessKind kind = AccessKind::Write);
/// `locate` and then `load` or `store`, for an element that is one scalar.
bool loadAt(Thread &thread, const View &view, llvm::ArrayRef<Reg> index,
            Slot &scalar);
bool storeAt(Thread &thread, const View &view, llvm::ArrayRef<Reg> index,
             const Slot &scalar);
/// Makes all the checks of an access, and moves no data.
bool checkAccess(Thread &thread, const View &view, int64_t position,
                 int64_t count, AccessKind kind);

/// Receives, or fills in, the next scalars of a view.
using ChunkVisitor = llvm::function_ref<void(llvm::MutableArrayRef<Slot>)>;
/// Access all of `view` in row-major order.
bool loadAll(Thread &thread, const View &view, ChunkVisitor consume);
bool storeAll(Thread &thread, const View &view, ChunkVisitor produce);

/// Sets each element of `view` to `element`.
bool fill(Thread &thread, const View &view, llvm::ArrayRef<Slot> element);
/// Copies between views, whose shapes must agree.
bool copy(Thread &thread, const View &from, const View &to);
/// Sets `to`, which may be `from`, to a dense copy in a new buffer.
bool clone(Thread &thread, const View &from, View &to, Storage storage);
/// Sets `result` to the tensor in `source`, in a buffer that nothing shares.
bool prepareUpdate(Thread &thread, ViewReg source, View &result);

/// As in "element [1, 2] of workgroup memory".
std::string describeElement(const View &view, int64_t position);
/// Points at where the buffer comes from.
Note describeOrigin(const Buffer &buffer);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_MEMORY_H
