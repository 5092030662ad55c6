// Commands that a user gives as one line of text.

#ifndef CG_SUPPORT_COMMAND_H
#define CG_SUPPORT_COMMAND_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cg {

/// Splits a command line as a shell would, with no expansions, and checks that
/// its first word can be run. `role` names it in errors.
llvm::Expected<std::vector<std::string>> parseCommand(llvm::StringRef line,
                                                      llvm::StringRef role);

/// The same command, with a program that is named by a relative path made
/// absolute, so that it can be run from anywhere.
llvm::Expected<std::string> anchorCommand(llvm::StringRef line,
                                          llvm::StringRef role);

/// `path` from the root, if there is such a file.
std::string makeAbsolute(llvm::StringRef path);

} // namespace cg

#endif // CG_SUPPORT_COMMAND_H
