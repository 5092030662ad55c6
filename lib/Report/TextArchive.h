// The versions of one section's text, packed for the page.

#ifndef CG_LIB_REPORT_TEXTARCHIVE_H
#define CG_LIB_REPORT_TEXTARCHIVE_H

#include "llvm/ADT/StringMap.h"

#include <string>
#include <vector>

namespace cg {

/// Renumbering makes each version of a kernel differ from the last in nearly
/// all lines, which defeats a compressor. So a line is stored as a template,
/// which lacks the numbers in the names of values and blocks, and each number
/// as its distance from the one in the template's previous use. Unrolled code
/// and unchanged stretches then repeat byte for byte. Page/archive.js reads it.
class TextArchive {
public:
  void addVersion(llvm::StringRef text);

  /// The templates, the lines and the numbers: each deflated, in Base64.
  std::array<std::string, 3> pack() const;

private:
  void addLine(llvm::StringRef line);

  struct Template {
    size_t index;
    std::vector<int64_t> lastNumbers;
  };
  llvm::StringMap<Template> known;
  /// One to a line, with byte 1 for each number.
  std::string templates;
  /// In LEB128. For each line: 1 for the next new template, or 2 plus the index
  /// of a known one. 0 ends a version.
  std::string lines;
  /// In signed LEB128.
  std::string numbers;
};

} // namespace cg

#endif // CG_LIB_REPORT_TEXTARCHIVE_H
