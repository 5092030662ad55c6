// Driving iree-compile from its own command line.

#ifndef CG_FOREIGN_IREE_COMPILE_COMPILE_H
#define CG_FOREIGN_IREE_COMPILE_COMPILE_H

#include "Foreign/Command/Logging.h"

namespace cg::iree {

bool isCompileCommand(llvm::ArrayRef<std::string> command);

/// Runs the command once for its steps. Their IR comes from further runs, when
/// it is asked for. A `function` keeps to the steps on it and around it.
llvm::Expected<Log> traceCompile(const Words &command, llvm::StringRef function,
                                 const Limits &limits,
                                 std::shared_ptr<IRReader> reader);

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_COMPILE_COMPILE_H
