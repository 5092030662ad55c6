// The files that a command line names, where `-` is a standard stream.

#ifndef CG_DRIVER_TOOLFILES_H
#define CG_DRIVER_TOOLFILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace cg {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInputFile(llvm::StringRef name);

/// Replaces the file at once, or leaves it as it is.
llvm::Error writeOutputFile(const std::string &name, llvm::StringRef contents);

/// Fails if anything that went to `llvm::outs()` could not be written.
llvm::Error flushStandardOutput();

/// Writes what --json asks for, with the version of its format. Does nothing if
/// `name` is empty.
llvm::Error writeJsonFile(const std::string &name, llvm::json::Object result);

/// The text of a pipeline, without what an editor or a web page has added.
llvm::Expected<std::string> readPipelineFile(llvm::StringRef name);

/// The temporary folder, as it was at the first call.
llvm::StringRef getFolderForSaving();

/// A place in that folder for an input that cannot be read again. It
/// is unused, or holds these contents already.
std::string getPathForSaving(llvm::StringRef toolName,
                             llvm::StringRef contents);
/// Writes such a file, for this user alone. Safe in a signal handler.
bool savePrivately(const char *path, llvm::StringRef contents);

/// Whether a later command could read the same from this name.
bool isRereadable(llvm::StringRef name);

} // namespace cg

#endif // CG_DRIVER_TOOLFILES_H
