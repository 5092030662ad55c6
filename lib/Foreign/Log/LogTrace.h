// A trace from a log of -mlir-print-ir-after-all, or from a command that is
// made to write one. Its steps are the passes that were dumped, however they
// nest.

#ifndef CG_FOREIGN_LOG_LOGTRACE_H
#define CG_FOREIGN_LOG_LOGTRACE_H

#include "Support/Contained.h"
#include "Trace/IRReader.h"

namespace cg {

struct Log {
  Trace trace;
  /// Prints the dumps from before or after the step with this number, as a file
  /// that parses, and notes what that took.
  std::function<llvm::Error(unsigned step, bool after, llvm::raw_ostream &)>
      printDumps;
};

/// `name` is what messages call the file. `ending` says how the run ended, if
/// that is known apart from the log.
llvm::Expected<Log> readLog(llvm::StringRef path, llvm::StringRef name,
                            const ContextFactory &makeContext,
                            Importer *importer,
                            const std::optional<Outcome> &ending = {});

/// Runs a compiler that takes MLIR's flags for dumps. It leaves the file that
/// the command names with `-o` alone.
llvm::Expected<Log> traceCommand(llvm::ArrayRef<std::string> command,
                                 const Limits &limits,
                                 const ContextFactory &makeContext,
                                 Importer *importer);

} // namespace cg

#endif // CG_FOREIGN_LOG_LOGTRACE_H
