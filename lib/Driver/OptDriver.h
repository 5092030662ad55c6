// What the opt tool does with a command line: it runs the steps, or learns of a
// run, and then looks at that and writes what was asked for.

#ifndef CG_DRIVER_OPTDRIVER_H
#define CG_DRIVER_OPTDRIVER_H

#include "OptRequest.h"

namespace cg {

/// Returns the exit status.
llvm::Expected<int> runOpt(const OptRequest &request);

} // namespace cg

#endif // CG_DRIVER_OPTDRIVER_H
