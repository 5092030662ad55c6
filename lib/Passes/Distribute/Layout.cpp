#include "Layout.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <numeric>

using namespace mlir;
using namespace cg;

Layout::Layout(ArrayRef<Digits> dims, unsigned pieceDim, int64_t width)
    : dims(dims), width(width) {
  CG_ASSERT(width == 1 || (width > 1 && pieceDim < dims.size()));
  for (Digits &digits : this->dims)
    llvm::erase_if(digits, [](Digit digit) { return digit.size == 1; });
  if (width > 1)
    this->pieceDim = pieceDim;
}

Layout Layout::getCoalesced(ArrayRef<int64_t> shape, int64_t threadCount,
                            int64_t maxWidth) {
  CG_ASSERT(threadCount > 0 && maxWidth > 0);
  if (shape.empty())
    return {};
  int64_t share = std::max<int64_t>(llvm::product_of(shape) / threadCount, 1);
  // The greatest power of two that divides both.
  int64_t width =
      std::gcd(std::min<int64_t>(maxWidth, llvm::bit_floor<uint64_t>(share)),
               shape.back());
  SmallVector<Digits> dims(shape.size());
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    int64_t pieces = shape[dim] / (dim + 1 == shape.size() ? width : 1);
    int64_t count = std::gcd(pieces, threadCount / stride);
    dims[dim] = {registers(pieces / count), threads(count, stride)};
    stride *= count;
  }
  return {dims, unsigned(shape.size() - 1), width};
}

SmallVector<int64_t> Layout::getOffsets(unsigned dim) const {
  SmallVector<int64_t> offsets = {0};
  int64_t weight = getUnit(dim);
  for (Digit digit : llvm::reverse(dims[dim])) {
    size_t inner = offsets.size();
    for (int64_t value = 1; digit.threadStride == 0 && value < digit.size;
         ++value)
      for (size_t i = 0; i < inner; ++i)
        offsets.push_back(value * weight + offsets[i]);
    weight *= digit.size;
  }
  return offsets;
}

SmallVector<Offset> Layout::getOffsets() const {
  SmallVector<Offset> offsets = {Offset()};
  for (unsigned dim = 0; dim < getRank(); ++dim) {
    SmallVector<Offset> longer;
    for (const Offset &outer : offsets)
      for (int64_t coordinate : getOffsets(dim))
        longer.emplace_back(outer).push_back(coordinate);
    offsets = std::move(longer);
  }
  return offsets;
}

unsigned Layout::getPieceIndex(ArrayRef<int64_t> offset) const {
  CG_ASSERT(offset.size() == getRank());
  int64_t index = 0, pieces = 1;
  for (unsigned dim = getRank(); dim-- > 0;) {
    int64_t rest = offset[dim] / getUnit(dim);
    for (Digit digit : llvm::reverse(dims[dim])) {
      if (digit.threadStride == 0) {
        index += rest % digit.size * pieces;
        pieces *= digit.size;
      }
      rest /= digit.size;
    }
    CG_ASSERT(rest == 0 && "the offset lies within the vector");
  }
  return index;
}

AffineExpr Layout::getThreadStart(unsigned dim, AffineExpr threadId,
                                  int64_t threadCount) const {
  AffineExpr start = getAffineConstantExpr(0, threadId.getContext());
  int64_t weight = getUnit(dim);
  for (Digit digit : llvm::reverse(dims[dim])) {
    if (digit.threadStride != 0) {
      AffineExpr value = threadId.floorDiv(digit.threadStride);
      bool wraps = digit.threadStride * digit.size < threadCount;
      start = start + (wraps ? value % digit.size : value) * weight;
    }
    weight *= digit.size;
  }
  return start;
}

int64_t Layout::getThreadBits() const {
  int64_t bits = 0;
  for (const Digits &digits : dims)
    for (Digit digit : digits)
      bits |= (digit.size - 1) * digit.threadStride;
  return bits;
}

Layout Layout::select(ArrayRef<int64_t> kept) const {
  Layout result;
  for (auto [position, dim] : llvm::enumerate(kept)) {
    CG_ASSERT(dim >= 0 && dim < getRank());
    result.dims.push_back(dims[dim]);
    if (pieceDim == dim) {
      result.pieceDim = position;
      result.width = width;
    }
  }
  return result;
}

Layout Layout::reshape(ArrayRef<int64_t> shape) const {
  // All digits as those of one number, with the place of the pieces' own.
  Digits number;
  std::optional<size_t> pieceDigit;
  for (auto [dim, digits] : llvm::enumerate(dims)) {
    number.append(digits);
    if (pieceDim == dim) {
      pieceDigit = number.size();
      number.push_back(registers(width));
    }
  }
  Layout result;
  result.dims.resize(shape.size());
  for (size_t dim = shape.size(); dim-- > 0;)
    for (int64_t missing = shape[dim]; missing > 1;) {
      CG_ASSERT(!number.empty() && "a cast keeps the element count");
      Digit &last = number.back();
      Digit taken = {std::gcd(last.size, missing), last.threadStride};
      CG_ASSERT(taken.size > 1 && "no digit straddles two dimensions");
      // Only the least significant digit of a dimension can make pieces.
      bool isPieces = pieceDigit == number.size() - 1;
      if (isPieces)
        pieceDigit.reset();
      if (isPieces && missing == shape[dim]) {
        result.pieceDim = dim;
        result.width = taken.size;
      } else {
        result.dims[dim].insert(result.dims[dim].begin(), taken);
      }
      missing /= taken.size;
      last = {last.size / taken.size, last.threadStride * taken.size};
      if (last.size == 1)
        number.pop_back();
    }
  CG_ASSERT(number.empty() && "a cast keeps the element count");
  return result;
}
