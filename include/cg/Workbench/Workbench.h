// All that cg-opt and cg-reduce do apart from codegen, for any MLIR project.

#ifndef CG_WORKBENCH_WORKBENCH_H
#define CG_WORKBENCH_WORKBENCH_H

#include "cg/Driver/OptMain.h"

namespace cg {

/// Call this in place of `MlirOptMain`. The tool gets steps and snapshots,
/// --blame, --interpret, --metrics, --report and --from-log, and also
/// `actions`. Returns the exit status.
///
/// If the tool's name is NAME-opt, a copy of the program that is named
/// NAME-reduce is its reducer; CMake's `cg_add_reducer` makes one.
int workbenchMain(int argc, char **argv, Tool tool,
                  llvm::ArrayRef<FinalAction *> actions = {});

} // namespace cg

#endif // CG_WORKBENCH_WORKBENCH_H
