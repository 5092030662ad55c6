// The functions that programs for upstream's `mlir-runner` call and do not
// define, and the one with which our pipelines hand over what a kernel prints.

#ifndef CG_RUNTIME_RUNNERLIBRARY_H
#define CG_RUNTIME_RUNNERLIBRARY_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace cg {

struct RunnerFunction {
  enum class Kind {
    /// As `printNewline`.
    PrintText,
    /// As `printF32`.
    PrintNumber,
    /// As `printMemrefF32`.
    PrintMemref,
    /// As `printMemrefShapeF32`.
    PrintShape,
    /// As `fillResource1DFloat`, of a memref and a value.
    Fill,
    /// As `mgpuMemGetDeviceMemRef1dFloat`, which gives its argument back.
    Share,
  };

  /// Names are matched loosely, since their spelling has changed.
  static std::optional<RunnerFunction> find(llvm::StringRef name);

  /// The conversion of `printf` for the numbers that it prints.
  llvm::StringRef getConversion(bool isFloat) const;
  /// What it prints before a memref.
  llvm::StringRef getTitle() const {
    return rank ? "Memref " : "Unranked Memref ";
  }

  Kind kind;
  /// The text that it prints, or the type in its name, as in `f32` or `ind`.
  std::string detail = {};
  /// That of its memref, unless it takes any.
  std::optional<int64_t> rank = std::nullopt;
  /// Whether a lowered memref is passed as a pointer to its descriptor.
  bool hasCInterface = false;
};

/// A *print log* is a `memref<?xi32>` in which kernels leave what they print.
/// Its first word counts the words of the records that follow, whether or not
/// they fit. A record is the number of a format, and then the bits of its
/// operands: one word for up to 32, and two for more, the lower first.
///
/// A call of this function prints a log. Its attribute has a list for each
/// format: the text for `printf`, and then the types of the operands.
constexpr llvm::StringLiteral printLogFunctionName = "cg_print_log";
constexpr llvm::StringLiteral printLogFormatsAttrName = "formats";

} // namespace cg

#endif // CG_RUNTIME_RUNNERLIBRARY_H
