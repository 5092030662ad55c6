// Reading a user's file, however large or endless it is.

#ifndef CG_SUPPORT_INPUTFILE_H
#define CG_SUPPORT_INPUTFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace cg {

/// The contents of a file or a pipe, or for `-` of standard input, with a null
/// after them. Refuses more than `maxBytes`, or than half of the memory that
/// this process may use. An error does not name the file.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFileWithin(llvm::StringRef path, uint64_t maxBytes);

/// If `buffer` maps a file, gives up the pages that have been read so far.
void releasePages(const llvm::MemoryBuffer &buffer);

} // namespace cg

#endif // CG_SUPPORT_INPUTFILE_H
