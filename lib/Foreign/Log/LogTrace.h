// A trace from a log of -mlir-print-ir-after-all. Its steps are the passes that
// were dumped, however they nest.

#ifndef CG_FOREIGN_LOG_LOGTRACE_H
#define CG_FOREIGN_LOG_LOGTRACE_H

#include "DumpLog.h"
#include "Pipelines/Slice.h"
#include "Support/Contained.h"
#include "Trace/Strand.h"

namespace cg {

/// A run whose steps are not ours to run: a log's or a command's.
struct Log {
  Trace trace;
  /// Prints the IR from before or after the step with this number, as a file
  /// that parses, and notes what that took.
  std::function<llvm::Error(unsigned step, bool after, llvm::raw_ostream &)>
      printDumps;
  /// The parts of the run that can be executed.
  std::function<Strands()> listStrands;

  // The rest is known only of some compilers.
  /// Runs the command without the steps that `slice` leaves out, and returns
  /// its exit status. If it has a start, the file `input` has the IR there.
  std::function<llvm::Expected<int>(const Slice &slice, bool startsAfter,
                                    const std::string &input)>
      steer = {};
  /// The opt tool that has the passes.
  std::string tool = {};
  /// The file that the command compiles.
  std::string input = {};
  /// Whether that is our copy of what came from a pipe.
  bool isInputPiped = false;
};

/// `ending` says how the run ended, if that is known apart from the log.
Log traceLog(DumpLog dumps, std::shared_ptr<IRReader> reader,
             const ContextFactory &makeContext,
             const std::optional<Outcome> &ending = {});

} // namespace cg

#endif // CG_FOREIGN_LOG_LOGTRACE_H
