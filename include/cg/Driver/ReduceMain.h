// The driver behind cg-reduce. Another MLIR project gets the same tool, with
// its own passes run in-process, by calling `reduceMain`.

#ifndef CG_DRIVER_REDUCEMAIN_H
#define CG_DRIVER_REDUCEMAIN_H

#include "cg/Driver/Tool.h"

namespace cg {

/// For `Tool::overview`.
constexpr llvm::StringLiteral reducerOverview =
    "Shrinks a failing input and its pipeline to a small repro";

/// Parses the command line, does what it says, and returns the exit status.
/// `optName` is the project's opt tool: repros name it, and if it lies beside
/// this program they are replayed in it.
int reduceMain(int argc, char **argv, const Tool &tool,
               llvm::StringRef optName);

} // namespace cg

#endif // CG_DRIVER_REDUCEMAIN_H
