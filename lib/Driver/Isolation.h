// A run without a trace in a child process, so that a step can be timed out.

#ifndef CG_DRIVER_ISOLATION_H
#define CG_DRIVER_ISOLATION_H

#include "OptRun.h"

namespace cg {

/// Calls `run` there, passes on all that it prints, and returns its status.
llvm::Expected<int>
runIsolated(const OptRequest &request, llvm::StringRef input,
            llvm::function_ref<llvm::Expected<int>(const StepListener &)> run);

} // namespace cg

#endif // CG_DRIVER_ISOLATION_H
