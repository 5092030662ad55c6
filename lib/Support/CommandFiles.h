// The files that this process reads and writes. No output replaces an input or
// another output, and a name that the tool makes up replaces nothing.

#ifndef CG_SUPPORT_COMMANDFILES_H
#define CG_SUPPORT_COMMANDFILES_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace cg {

/// Sets all flags, or prints why not. `arguments` gets the command line, with
/// each `@file` replaced by the words in that file, which is declared an input.
bool parseFlags(int argc, char **argv, llvm::StringRef toolName,
                llvm::StringRef overview, std::vector<std::string> &arguments);

/// `role` is what a message calls the file, such as its flag. A folder stands
/// for the dumps of IR in it, and `-` for the standard stream.
void declareInput(const llvm::Twine &role, llvm::StringRef path);
/// The input whose role is `mayReplace` is the only one that may be this file.
void declareOutput(const llvm::Twine &role, llvm::StringRef path,
                   llvm::StringRef mayReplace = "");

/// Fails if an output is an input or another output, under whatever name. The
/// files behind standard output and standard error are outputs too.
llvm::Error checkDeclaredFiles();

/// The first of `STEM.mlir`, `STEM.v2.mlir` and so on that is neither a file
/// nor a declared output. Safe in a signal handler.
llvm::SmallString<512> chooseUnusedName(const llvm::Twine &stem,
                                        llvm::StringRef extension = ".mlir");

/// The one of those names under which this user has a file with these contents.
std::optional<std::string> findEqualFile(const llvm::Twine &stem,
                                         llvm::StringRef contents);

/// Writes a file under an unused name, and returns that.
llvm::Expected<std::string> writeNewFile(const llvm::Twine &stem,
                                         llvm::StringRef contents);

} // namespace cg

#endif // CG_SUPPORT_COMMANDFILES_H
