// The commands that the opt tool offers after an observed run.

#ifndef CG_DRIVER_NEXTCOMMANDS_H
#define CG_DRIVER_NEXTCOMMANDS_H

#include "Blame/Blame.h"
#include "ObservedMain.h"

namespace cg {

/// How a later command gets the input of this one.
struct Rerun {
  /// All of the file, which may have come from a pipe.
  llvm::StringRef input;
  /// Whether the steps are those of the reproducer in that.
  bool hasPipeline = false;
  /// Where an input from a pipe has been saved, once it was needed.
  std::string savedPath = {};
};

/// Saves the IR before this step, and runs the steps from there.
std::string getResumeCommand(const ObservedRequest &request, Rerun &rerun,
                             const Step &step);

/// Writes the IR of `state`, with `remaining` as its pipeline.
llvm::Error writeSnapshotOf(History &history, size_t state,
                            const Pipeline &remaining, const std::string &path);

/// Writes the snapshot from before the blamed step, and gives the verdict that
/// and the command that reduces it.
llvm::Error prepareReduction(const ObservedRequest &request,
                             const RunSetup &setup, Rerun &rerun, Trial &trial,
                             const Conditions &conditions, Verdict &verdict);

} // namespace cg

#endif // CG_DRIVER_NEXTCOMMANDS_H
