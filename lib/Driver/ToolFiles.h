// The files that a command line names, where `-` is a standard stream.

#ifndef CG_DRIVER_TOOLFILES_H
#define CG_DRIVER_TOOLFILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace cg {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInputFile(llvm::StringRef name);

/// Replaces the file at once, or leaves it as it is.
llvm::Error writeOutputFile(const std::string &name, llvm::StringRef contents);

/// Fails if anything that went to `llvm::outs()` could not be written.
llvm::Error flushStandardOutput();

/// Whether a later command could read the same from this name.
bool isRereadable(llvm::StringRef name);

} // namespace cg

#endif // CG_DRIVER_TOOLFILES_H
