// The whole numbers in printed IR. Text reaches those within any dialect's
// types and attributes, even where these are opaque.

#ifndef CG_REDUCE_NUMBERS_H
#define CG_REDUCE_NUMBERS_H

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace cg {

struct Number {
  /// Its digits in the text; a sign is not part of them.
  llvm::StringRef digits;
  int64_t value;
  /// Whether it is an extent of a shape, as in `4x8xf32`.
  bool isExtent;
};

/// Leaves out the numbers in names, strings, floats, locations and the counts
/// of operands.
std::vector<Number> findNumbers(llvm::StringRef text);

/// What to try in place of `value`, from the smallest: powers of two, then ever
/// closer to it.
std::vector<int64_t> getSmallerValues(int64_t value);

} // namespace cg

#endif // CG_REDUCE_NUMBERS_H
