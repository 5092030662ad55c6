// No output of a command replaces another, or an input.

#ifndef CG_DRIVER_DISTINCTFILES_H
#define CG_DRIVER_DISTINCTFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace cg {

/// Declares the files that the flags and the options of the passes name, and
/// checks all that are declared. The caller declares the input and -o.
llvm::Error checkDistinctFiles(llvm::ArrayRef<std::string> arguments,
                               const std::optional<std::string> &pipelineText);

} // namespace cg

#endif // CG_DRIVER_DISTINCTFILES_H
