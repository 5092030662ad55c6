// The commands that the opt tool offers after a traced run.

#ifndef CG_DRIVER_NEXTCOMMANDS_H
#define CG_DRIVER_NEXTCOMMANDS_H

#include "Blame/Blame.h"
#include "OptRequest.h"

namespace cg {

/// How a later command gets the input of this one.
struct Rerun {
  /// All of the file, which may have come from a pipe.
  llvm::StringRef input;
  /// Whether the steps are those of the reproducer in that.
  bool hasPipeline = false;
  /// Where an input from a pipe has been saved, once it was needed.
  std::string savedPath = {};
  /// Where they are known: the opt tool that has the passes of a command, and
  /// the file that it compiles.
  std::string tool = {}, compiledFile = {};
};

/// Saves the IR before this step, and runs the steps from there.
std::string getResumeCommand(const OptRequest &request, Rerun &rerun,
                             const Step &step);

/// The input, the log or the command's program.
std::string getSourceName(const OptRequest &request);

/// The IR of `state`, with `remaining` as its pipeline.
llvm::Expected<std::string> makeSnapshotOf(const OptRequest &request,
                                           const Trace &trace, size_t state,
                                           const Pipeline &remaining);

/// Writes the snapshot from before the blamed step, and gives the verdict that
/// and the command that reduces it.
llvm::Error prepareReduction(const OptRequest &request, const RunSetup &setup,
                             Rerun &rerun, TestCase &test,
                             const Conditions &conditions, Verdict &verdict);

} // namespace cg

#endif // CG_DRIVER_NEXTCOMMANDS_H
