// Dense tensors in host memory.

#ifndef CG_RUNTIME_HOSTTENSOR_H
#define CG_RUNTIME_HOSTTENSOR_H

#include "cg/Runtime/ElementType.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace cg {

using Shape = std::vector<int64_t>;

/// An element type and a static shape. Rank 0 also stands for a scalar.
struct HostType {
  ElementType element;
  Shape shape;

  /// Reads `2x4xf32`, or `f32` for rank 0.
  static std::optional<HostType> parse(llvm::StringRef text);
  std::string str() const;

  /// Fails if an extent is negative, or the whole is beyond any memory.
  llvm::Error verify() const;
  int64_t getNumElements() const;
  uint64_t getNumBytes() const;

  bool operator==(const HostType &) const = default;
};

/// Row-major, little-endian data, laid out as a kernel sees it.
struct HostTensor {
  HostType type;
  std::vector<uint8_t> bytes;
  /// Empty, or marks the elements that a sampled run has not computed.
  /// Comparisons leave them out.
  std::vector<bool> unknown = {};

  bool isKnown(int64_t position) const {
    return unknown.empty() || !unknown[position];
  }

  /// A tensor of zeros. Fails if it would not fit this machine's memory.
  static llvm::Expected<HostTensor> create(HostType type);

  /// The bit pattern of the element at a row-major position.
  uint64_t getBits(int64_t position) const;
  void setBits(int64_t position, uint64_t bits);
  double getDouble(int64_t position) const {
    return type.element.toDouble(getBits(position));
  }

  /// The sign-extended bits of a tensor of rank 0.
  llvm::Expected<int64_t> getScalarBits() const;

  /// Fills with data that depends only on the type, `seed` and `stream`. Floats
  /// are uniform in [-1, 1), integers in [-8, 8), unsigned ones and indices in
  /// [0, 8).
  void fillRandom(uint64_t seed, uint64_t stream);

  /// `2x2xf32=[1 2][3 4]`, cut after `maxElements`.
  std::string str(int64_t maxElements = 64) const;
};

/// Whether `strides` lay `shape` out densely, in row-major order.
bool isRowMajor(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides);

/// The dense tensor whose element `i` is the one of `source` at position
/// `offset + sum(i[k] * strides[k])`. These must all lie within `source`.
llvm::Expected<HostTensor> gather(HostTensor source, int64_t offset,
                                  const Shape &shape, const Shape &strides);

/// Fails if `bytes` is more than this machine's memory.
llvm::Error checkHostMemory(uint64_t bytes);

/// The indices of a row-major position, as `[1, 0, 3]`.
std::string formatIndices(llvm::ArrayRef<int64_t> shape, int64_t position);

} // namespace cg

#endif // CG_RUNTIME_HOSTTENSOR_H
