// Running a compiler's command line for a log of its passes.

#ifndef CG_FOREIGN_COMMAND_LOGGING_H
#define CG_FOREIGN_COMMAND_LOGGING_H

#include "Foreign/Log/LogTrace.h"

namespace cg {
class ScratchFolder;

using Words = std::vector<std::string>;

/// `command` with `flags` at its end. The last use of a flag wins.
Words withFlags(Words command, const Words &flags);

/// With the words of each `@file` in its place.
llvm::Expected<Words> expandResponseFiles(const Words &command);

/// `command` with our library preloaded, and with `NAME=VALUE` variables.
Words withPreload(const Words &command, const Words &variables = {});

/// Runs on one thread, and writes all that goes to standard error to the file
/// `log`. The result has only the end of that. Each dump starts a lap.
ContainedResult runForLog(const Words &command, const Limits &limits,
                          const std::string &log);

struct CompleteLog {
  DumpLog dumps;
  Outcome ending;
};

/// A run with dumps before and after each pass, and with `-o /dev/null`.
llvm::Expected<CompleteLog>
logAllPasses(const Words &command, const Limits &limits, ScratchFolder &folder);

/// Runs any compiler that takes MLIR's flags for dumps, once.
llvm::Expected<Log> traceCommand(const Words &command, const Limits &limits,
                                 std::shared_ptr<IRReader> reader,
                                 const ContextFactory &makeContext);

} // namespace cg

#endif // CG_FOREIGN_COMMAND_LOGGING_H
