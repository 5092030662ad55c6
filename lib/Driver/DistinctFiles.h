// No output of a command replaces another, or an input.

#ifndef CG_DRIVER_DISTINCTFILES_H
#define CG_DRIVER_DISTINCTFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace cg {

/// Only -o may replace the input, and a snapshot the one that it resumes.
llvm::Error checkDistinctFiles(llvm::ArrayRef<std::string> arguments,
                               const std::string &inputName,
                               const std::string &outputName);

} // namespace cg

#endif // CG_DRIVER_DISTINCTFILES_H
