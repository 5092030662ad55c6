// The element types of host tensors, and their encodings.

#ifndef CG_RUNTIME_ELEMENTTYPE_H
#define CG_RUNTIME_ELEMENTTYPE_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>
#include <string>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace cg {

/// An integer of 1 to 64 bits, an index or a float. A value of such a type is
/// handled as its bit pattern, in the low bits of a `uint64_t`.
class ElementType {
public:
  /// `i32`.
  ElementType() = default;

  /// Takes MLIR's spelling: `i4`, `ui8`, `index`, `bf16`, `f8E4M3FN`. A signed
  /// integer type reads as the signless one.
  static std::optional<ElementType> parse(llvm::StringRef name);
  std::string str() const;

  bool isFloat() const { return kind == Kind::Float; }
  bool isUnsigned() const { return kind == Kind::Unsigned || width == 1; }
  bool isIndex() const { return kind == Kind::Index; }
  unsigned getWidth() const { return width; }
  /// Null unless this is a float.
  const llvm::fltSemantics *getSemantics() const { return semantics; }

  /// The bits that an element takes in memory: `i1` takes a byte, and 2-bit and
  /// 4-bit elements are packed, the first in the lowest bits.
  unsigned getStorageBits() const;
  uint64_t getStorageBytes(uint64_t elements) const;

  double toDouble(uint64_t bits) const;
  /// The value of an integer or index, extended as its signedness asks.
  int64_t toInteger(uint64_t bits) const;
  /// The nearest float of this type.
  uint64_t fromDouble(double value) const;

  std::string formatValue(uint64_t bits) const;
  /// Fails if `text` is no number, or is an integer that does not fit.
  std::optional<uint64_t> parseValue(llvm::StringRef text) const;

  bool operator==(const ElementType &) const = default;

private:
  enum class Kind : uint8_t { Integer, Unsigned, Index, Float };

  ElementType(Kind kind, unsigned width,
              const llvm::fltSemantics *semantics = nullptr)
      : kind(kind), width(width), semantics(semantics) {}

  Kind kind = Kind::Integer;
  unsigned width = 32;
  const llvm::fltSemantics *semantics = nullptr;
};

} // namespace cg

#endif // CG_RUNTIME_ELEMENTTYPE_H
