// Stopping a compile at a step, resuming it there, and leaving steps out.

#ifndef CG_FOREIGN_IREE_COMPILE_CUTS_H
#define CG_FOREIGN_IREE_COMPILE_CUTS_H

#include "Dumps.h"

namespace cg::iree {

/// Beside a step, which is named by its run in the outline.
struct StepCut {
  size_t step;
  bool isAfter;
};

/// The file from which the compile can be resumed: within a lowering that
/// executable, and elsewhere the program.
llvm::Error printCut(Dumps &dumps, StepCut cut, llvm::raw_ostream &os);

/// Runs the command itself, without the `skipped` steps, and returns its exit
/// status. With a `start`, it goes on from the IR in the file `input`. That is
/// refused unless the IR as it is printed there gives the same compile.
llvm::Expected<int> runCommand(Dumps &dumps, std::optional<StepCut> start,
                               const std::string &input,
                               llvm::ArrayRef<size_t> skipped);

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_COMPILE_CUTS_H
