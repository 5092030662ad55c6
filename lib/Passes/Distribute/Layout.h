// Which thread holds which elements of a workgroup-wide vector.

#ifndef CG_PASSES_DISTRIBUTE_LAYOUT_H
#define CG_PASSES_DISTRIBUTE_LAYOUT_H

#include "Support/Assert.h"
#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/SmallVector.h"

namespace cg {

/// A position in a vector, relative to a thread's first element.
using Offset = llvm::SmallVector<int64_t, 4>;

/// Each coordinate of the vector is a number in a mixed radix. A digit of it is
/// either taken from the thread id or runs over the thread's registers. A
/// thread holds *pieces*: short vectors of adjacent elements. All sizes but
/// those of registers are powers of two.
class Layout {
public:
  struct Digit {
    int64_t size;
    /// The digit is `(thread id / stride) % size`; 0 stands for registers.
    int64_t threadStride;
    bool operator==(const Digit &) const = default;
  };
  /// Most significant first.
  using Digits = llvm::SmallVector<Digit, 4>;

  static Digit registers(int64_t size) { return {size, 0}; }
  static Digit threads(int64_t size, int64_t stride) { return {size, stride}; }

  Layout() = default;

  /// Pieces of `width` elements are the least significant digit of `pieceDim`.
  Layout(llvm::ArrayRef<Digits> dims, unsigned pieceDim, int64_t width);

  /// Adjacent threads hold adjacent pieces of at most `maxWidth` elements.
  static Layout getCoalesced(llvm::ArrayRef<int64_t> shape, int64_t threadCount,
                             int64_t maxWidth);

  unsigned getRank() const { return dims.size(); }
  int64_t getWidth() const { return width; }
  /// None if the pieces are single elements.
  std::optional<unsigned> getPieceDim() const { return pieceDim; }

  /// Where the pieces of a thread start, in a fixed order.
  llvm::SmallVector<Offset> getOffsets() const;
  llvm::SmallVector<int64_t> getOffsets(unsigned dim) const;

  /// The number of the piece at `offset` within `getOffsets()`.
  unsigned getPieceIndex(llvm::ArrayRef<int64_t> offset) const;

  /// The coordinate of a thread's first element.
  mlir::AffineExpr getThreadStart(unsigned dim, mlir::AffineExpr threadId,
                                  int64_t threadCount) const;

  /// The bits of the thread id that any dimension depends on.
  /// Threads that differ only in other bits hold the same elements.
  int64_t getThreadBits() const;

  /// The layout whose dimension `i` is this one's dimension `kept[i]`.
  Layout select(llvm::ArrayRef<int64_t> kept) const;

  /// The layout of the same elements in the same threads, after a cast to
  /// `shape`. Pieces get narrower where the new dimensions would cut them.
  Layout reshape(llvm::ArrayRef<int64_t> shape) const;

  bool operator==(const Layout &) const = default;

private:
  int64_t getUnit(unsigned dim) const { return pieceDim == dim ? width : 1; }

  llvm::SmallVector<Digits, 2> dims;
  std::optional<unsigned> pieceDim;
  int64_t width = 1;
};

} // namespace cg

#endif // CG_PASSES_DISTRIBUTE_LAYOUT_H
