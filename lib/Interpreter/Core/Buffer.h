// Allocations, and the strided views of them that memrefs and tensors are.

#ifndef CG_INTERPRETER_CORE_BUFFER_H
#define CG_INTERPRETER_CORE_BUFFER_H

#include "Budget.h"
#include "Interpreter/Numerics/Scalar.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdlib>
#include <memory>

namespace cg::interp {

class RaceShadow;

using Indices = llvm::SmallVector<int64_t, 4>;

/// An array from `calloc`, whose pages cost nothing until they are touched.
template <typename T>
class ZeroedArray {
public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t count)
      : items(static_cast<T *>(std::calloc(count + 1, sizeof(T)))) {}
  /// Null if the allocation failed.
  T *get() const { return items.get(); }

private:
  struct Free {
    void operator()(T *pointer) const { std::free(pointer); }
  };
  std::unique_ptr<T, Free> items;
};

/// Leaves untouched the pages of a buffer that stays defined.
inline void updateTaint(StoredTaint &stored, Taint taint) {
  if (stored != taint)
    stored = taint;
}

/// The shadow of a `Slot`, in memory.
struct StoredShadow {
  ShadowTag tag;
  float magnitude;
  double value, variance;
};

enum class Storage { Argument, Global, Heap, Stack, Workgroup, Tensor };

/// Bytes, divided into granules that each have a taint and a race history.
struct Buffer {
  Buffer(Storage storage, mlir::Location origin);
  ~Buffer();

  /// Gives up the contents; later accesses are uses after free.
  void free(mlir::Location where);
  /// Returns false if the budget lacks the room.
  bool addShadows();
  int64_t getGranuleCount() const { return bits >> log2Granule; }

  ZeroedArray<uint8_t> data;
  /// Null without checks.
  ZeroedArray<StoredTaint> taints;
  /// Null unless it may hold what a shadow run computes.
  ZeroedArray<StoredShadow> shadows;
  /// Set while threads that may write the buffer run in parallel.
  std::unique_ptr<RaceShadow> races;
  /// The size; 0 once freed.
  int64_t bits = 0;
  unsigned log2Granule = 3;
  /// Set for constants and inputs, and during a kernel that only reads it.
  bool readOnly = false;
  bool isAllocatedByKernel = false;
  /// What the start is promised to be a multiple of; 0 for anything.
  int64_t alignment = 0;
  Storage storage;
  mlir::Location origin;
  mlir::LocationAttr freedAt;
  Reservation reservation;
  /// On a cache line of its own, away from what every access reads.
  alignas(64) std::atomic<int64_t> references = 0;
};

/// Shares a buffer. Assigning the buffer that it already holds writes nothing,
/// so threads that take subviews in a loop do not contend.
class BufferRef {
public:
  BufferRef() = default;
  explicit BufferRef(Buffer *buffer) { reset(buffer); }
  BufferRef(const BufferRef &other) { reset(other.buffer); }
  BufferRef(BufferRef &&other) noexcept
      : buffer(std::exchange(other.buffer, nullptr)) {}
  BufferRef &operator=(const BufferRef &other) {
    if (this != &other && buffer != other.buffer)
      reset(other.buffer);
    return *this;
  }
  BufferRef &operator=(BufferRef &&other) noexcept {
    reset();
    buffer = std::exchange(other.buffer, nullptr);
    return *this;
  }
  ~BufferRef() { reset(); }

  void reset(Buffer *other = nullptr);
  Buffer *get() const { return buffer; }
  Buffer *operator->() const { return buffer; }
  Buffer &operator*() const { return *buffer; }

private:
  Buffer *buffer = nullptr;
};

/// How one element of a memref or tensor lies in memory.
struct ElementLayout {
  /// For the elements of `shaped`, which may be vectors.
  static ElementLayout of(mlir::Type shaped);

  unsigned log2Bits = 3;
  /// Scalars in an element.
  unsigned lanes = 1;
};

/// The value of a memref or a tensor. A *position* counts scalars from the
/// start of the buffer. Tensors share buffers, and are copied on write.
struct View {
  View();
  View(const View &);
  View(View &&) noexcept;
  View &operator=(const View &);
  View &operator=(View &&) noexcept;
  ~View();

  /// A dense view of a new, zeroed buffer. Nothing if the budget lacks it.
  static std::optional<View> create(MemoryBudget &budget, ElementLayout element,
                                    llvm::ArrayRef<int64_t> shape,
                                    Storage storage, mlir::Location origin,
                                    std::optional<Taint> taint);

  size_t getRank() const { return sizes.size(); }
  int64_t getScalarCount() const;
  bool isDense() const;
  /// Sets the sizes, and row-major strides.
  void setDenseShape(llvm::ArrayRef<int64_t> shape);
  /// What each index must stay below.
  llvm::ArrayRef<int64_t> getBounds() const {
    return limits.empty() ? sizes : limits;
  }
  int64_t getStart() const { return base + offset * element.lanes; }
  /// The index of the element at `position`.
  Indices getIndexAt(int64_t position) const;

  BufferRef buffer;
  ElementLayout element;
  /// The position that `offset` counts from.
  int64_t base = 0;
  int64_t offset = 0;
  Indices sizes;
  Indices strides;
  /// For a subview that overruns its source, the extents that lie inside it.
  Indices limits;
};

/// The product of `factors`, or the greatest `int64_t` if it overflows.
int64_t getSaturatedProduct(llvm::ArrayRef<int64_t> factors);

/// Steps `index` to the next point of `shape` in row-major order. Returns false
/// after the last.
inline bool advance(llvm::MutableArrayRef<int64_t> index,
                    llvm::ArrayRef<int64_t> shape) {
  for (size_t dim = index.size(); dim-- > 0;) {
    if (++index[dim] < shape[dim])
      return true;
    index[dim] = 0;
  }
  return false;
}

/// Calls `visit` for each point of `shape` in row-major order, until it fails.
bool forEachIndex(llvm::ArrayRef<int64_t> shape,
                  llvm::function_ref<bool(llvm::ArrayRef<int64_t>)> visit);

/// As in "[1, 2]".
std::string formatIndex(llvm::ArrayRef<int64_t> index);
/// As in "4x8".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_BUFFER_H
