// An observed run of another tool's passes.

#ifndef CG_TRACE_TOOLHISTORY_H
#define CG_TRACE_TOOLHISTORY_H

#include "Runner.h"

namespace cg {

std::unique_ptr<History> observeTool(std::vector<std::string> command,
                                     std::shared_ptr<IRReader> reader,
                                     llvm::StringRef ir,
                                     const Pipeline &pipeline,
                                     const RunOptions &options);

} // namespace cg

#endif // CG_TRACE_TOOLHISTORY_H
