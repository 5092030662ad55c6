// Running a compiler's own pipeline with some of its passes left out. No pass
// is rebuilt from its name, so it need not be registered, and it keeps the
// state that its options do not show.

#ifndef CG_FOREIGN_COMMAND_STEERING_H
#define CG_FOREIGN_COMMAND_STEERING_H

#include "Logging.h"

namespace cg {

/// Before or after the pass with this index among the `runs` of a log.
struct Cut {
  size_t run;
  bool isAfter;
};

/// Whether the pass at index `run` has ended at `cut`.
bool hasEndedAt(llvm::ArrayRef<DumpLog::Run> runs, size_t run, Cut cut);

/// The plan under which a command that ran `runs` leaves out those of which
/// `skips` holds, with all that they would run.
std::string planSkips(llvm::ArrayRef<DumpLog::Run> runs,
                      llvm::function_ref<bool(size_t)> skips);

/// Returns the command's exit status. Unless `isQuiet`, it has our standard
/// streams. Fails, with the reason, if it passes without having kept to `plan`.
llvm::Expected<int> runSteered(const Words &command, llvm::StringRef plan,
                               ScratchFolder &folder, bool isQuiet);

} // namespace cg

#endif // CG_FOREIGN_COMMAND_STEERING_H
