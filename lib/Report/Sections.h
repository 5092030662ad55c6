// The text of one state, taken apart into what belongs to each kernel.

#ifndef CG_LIB_REPORT_SECTIONS_H
#define CG_LIB_REPORT_SECTIONS_H

#include "Analysis/Kernels.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

namespace cg {

/// The section of all that is in no function and belongs to no kernel.
constexpr llvm::StringLiteral moduleSectionName = "(module)";

struct Section {
  std::string text;
  /// Where `text` ends with the assembly of a binary: the lines before that.
  std::optional<size_t> assemblyLine;
  /// The ops that hold its kernel and no other, as `/module/function`.
  std::vector<std::string> paths;
};

using Sections =
    llvm::MapVector<std::string, Section, llvm::StringMap<unsigned>>;

/// A kernel's section has its name, and holds its function, the device module
/// or binary that has no other kernel, and the host function of that name. Any
/// other function is a section by itself. Short aliases are written out, since
/// their numbers shift from step to step.
///
/// This goes by indentation, so `kernels` may be empty where `text` does not
/// parse. If `isPartial`, other states may lack the ops around a function, so
/// those stay out of its section.
Sections splitIntoSections(llvm::StringRef text,
                           llvm::ArrayRef<analysis::Kernel> kernels,
                           bool isPartial);

} // namespace cg

#endif // CG_LIB_REPORT_SECTIONS_H
