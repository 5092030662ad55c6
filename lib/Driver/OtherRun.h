// The runs of a log or of a command, as the opt tool's flags ask for them.

#ifndef CG_DRIVER_OTHERRUN_H
#define CG_DRIVER_OTHERRUN_H

#include "Foreign/Log/LogTrace.h"
#include "OptRequest.h"

namespace cg {

/// Fails if the request does not suit a log or a command.
llvm::Error checkOtherRun(const OptRequest &request);

struct OtherRuns {
  Log own;
  /// Under --baseline-command.
  std::optional<Log> baseline;
};

llvm::Expected<OtherRuns> readOtherRuns(const OptRequest &request,
                                        const ContextFactory &makeContext,
                                        const Limits &limits);

/// Whether the command is to run to its end, from a start or without a step.
bool steersCommand(const OptRequest &request);

/// Does that, and returns the command's exit status.
llvm::Expected<int> steerCommand(const OptRequest &request, const Log &log,
                                 const Slice &slice);

} // namespace cg

#endif // CG_DRIVER_OTHERRUN_H
