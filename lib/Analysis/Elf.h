// The sections and symbols of a cubin or a code object. LLVM's `ObjectFile`
// ends the process on a damaged table; here such a table is just empty.

#ifndef CG_ANALYSIS_ELF_H
#define CG_ANALYSIS_ELF_H

#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace cg::analysis {

struct ElfFile {
  struct Section {
    llvm::StringRef name, contents;
    /// Also of a section that takes no room in the file.
    uint64_t size;
  };
  struct Symbol {
    llvm::StringRef name;
    /// Empty unless it lies in an executable section.
    llvm::StringRef code;
  };

  /// Reads a 64-bit, little-endian file.
  explicit ElfFile(llvm::StringRef bytes);

  /// The contents; empty if there is no such section.
  llvm::StringRef findSection(llvm::StringRef name) const;

  std::vector<Section> sections;
  /// By their index in the table.
  std::vector<Symbol> symbols;

private:
  /// The copy is aligned, which an attribute's text is not.
  std::unique_ptr<llvm::MemoryBuffer> buffer;
};

} // namespace cg::analysis

#endif // CG_ANALYSIS_ELF_H
