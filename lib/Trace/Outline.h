// The modules, functions and their kin in IR that is printed in generic form.
// There each op starts a line, and its last region ends at the same
// indentation.

#ifndef CG_TRACE_OUTLINE_H
#define CG_TRACE_OUTLINE_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>
#include <vector>

namespace cg {

/// An op that has regions, and neither operands nor results.
struct Outline {
  /// Of the first op in `text`. It has no name if that is not such an op.
  static Outline read(llvm::StringRef text);

  /// Whether `line`, without its indentation, ends the last region of an op.
  static bool isClosing(llvm::StringRef line);

  std::string name, symbol;
  /// A digest of the names of the ops in it, apart from those in `children`.
  uint64_t shape = 0;
  /// Its lines in the text, and their indentation.
  size_t begin = 0, end = 0, indent = 0;
  /// The outermost such ops in it, which a `Patch` counts.
  std::vector<Outline> children;

  /// For whoever follows the dumps of a run: the digest of the op's last one.
  uint64_t dumpDigest = 0;
};

/// The name of the op that `line` starts, or empty.
llvm::StringRef getGenericOpName(llvm::StringRef line);

/// The text of the root, whose path is empty, with the others put in.
std::string spliceOps(const std::map<llvm::StringRef, llvm::StringRef> &parts);

} // namespace cg

#endif // CG_TRACE_OUTLINE_H
