// Running an opt-style tool: one that takes the flags of mlir-opt.

#ifndef CG_TRACE_TOOLCOMMAND_H
#define CG_TRACE_TOOLCOMMAND_H

#include "Runner.h"

namespace cg {

/// The outcome has no step, and its `ir` is the output.
Outcome interpretToolRun(const ContainedResult &result);

/// One start of the tool.
Outcome runTool(llvm::ArrayRef<std::string> command,
                llvm::ArrayRef<std::string> flags, llvm::StringRef ir,
                const Limits &limits, const StreamFilter &filter = {});

std::vector<std::string> getPrintFlags(PrintOptions options);

/// The tool knows its input by the name of a temporary file.
std::string renameInput(llvm::StringRef text, llvm::StringRef name);

Trace traceTool(llvm::ArrayRef<std::string> command,
                std::shared_ptr<IRReader> reader, llvm::StringRef ir,
                const Pipeline &pipeline, const RunOptions &options);

} // namespace cg

#endif // CG_TRACE_TOOLCOMMAND_H
