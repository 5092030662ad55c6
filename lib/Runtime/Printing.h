// What programs print, for the interpreter and for cg-run alike: the formats of
// `printf`, and the text that upstream's `mlir-runner` makes of a memref.

#ifndef CG_RUNTIME_PRINTING_H
#define CG_RUNTIME_PRINTING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace cg {

/// One conversion of a format, such as `%5lld`.
class Conversion {
public:
  /// Takes one from the start of `format`. Nothing if it has `*`, `n` or `p`.
  static std::optional<Conversion> consume(llvm::StringRef &format);
  /// For a text that is known to be one.
  static Conversion get(llvm::StringRef text) { return *consume(text); }

  bool takesFloat() const {
    return llvm::StringRef("aAeEfFgG").contains(letter);
  }
  bool takesString() const { return letter == 's'; }
  /// The bytes that C passes for it.
  unsigned getPassedBytes() const {
    return takesFloat() || takesString() || width == 64 ? 8 : 4;
  }

  /// `bits` are those of an integer of `valueWidth`.
  std::string printInteger(uint64_t bits, unsigned valueWidth) const;
  std::string printFloat(double value) const;
  std::string printString(const std::string &text) const;

private:
  /// From the `%` to the precision.
  std::string flags;
  /// What its length, such as `hh`, says of an integer.
  unsigned width = 32;
  char letter = 'd';
};

/// A format of `printf`. A conversion lies between each two texts.
struct PrintFormat {
  static std::optional<PrintFormat> parse(llvm::StringRef format);

  std::vector<std::string> texts;
  std::vector<Conversion> conversions;
};

/// The line with which `mlir-runner` starts a memref, after its title.
std::string describeMemref(int64_t offset, llvm::ArrayRef<int64_t> sizes,
                           llvm::ArrayRef<int64_t> strides);

/// Prints what follows that line, with `printElement` for each index in
/// row-major order. Stops once either function returns false.
bool printMemrefData(
    llvm::ArrayRef<int64_t> sizes,
    llvm::function_ref<bool(llvm::StringRef)> printText,
    llvm::function_ref<bool(llvm::ArrayRef<int64_t>)> printElement);

} // namespace cg

#endif // CG_RUNTIME_PRINTING_H
