// The passes of a --tool, where they are given as flags.

#ifndef CG_DRIVER_TOOLFLAGS_H
#define CG_DRIVER_TOOLFLAGS_H

#include <optional>
#include <string>
#include <vector>

namespace cg {

/// If our own command line has a --tool and a flag that is unknown here, moves
/// the unknown flags and all passes to the end of the tool's command.
void handFlagsToTool(std::vector<std::string> &arguments);

/// Removes `--pass-pipeline` from a command that can be run, and returns its
/// value. Without that, removes the flags that the tool takes for passes, and
/// returns those as a pipeline.
std::optional<std::string> takePipelineFlag(std::string &line);

} // namespace cg

#endif // CG_DRIVER_TOOLFLAGS_H
