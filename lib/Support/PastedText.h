// Text as editors, terminals and web pages leave it.

#ifndef CG_SUPPORT_PASTEDTEXT_H
#define CG_SUPPORT_PASTEDTEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace cg {

/// `bytes` as UTF-8 without a byte order mark. UTF-16 needs its mark.
std::string decodeText(llvm::StringRef bytes);

/// `text` without colour codes, invisible characters and carriage returns, and
/// with plain spaces for non-breaking ones. Each line keeps its number.
std::string removeDecoration(llvm::StringRef text);

/// `text` with all lines outside its Markdown code fences emptied, if it has
/// any. Where some blocks are marked `mlir`, only those are kept.
std::string keepFencedCode(llvm::StringRef text);

/// All of the above.
inline std::string cleanPastedText(llvm::StringRef bytes) {
  return keepFencedCode(removeDecoration(decodeText(bytes)));
}

} // namespace cg

#endif // CG_SUPPORT_PASTEDTEXT_H
