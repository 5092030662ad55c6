// Reading what a step says from the log of a tool.

#ifndef CG_TRACE_MESSAGE_H
#define CG_TRACE_MESSAGE_H

#include "cg/Trace/Trace.h"

namespace cg {

/// Ends the line in which our opt tool names the step that failed. That line is
/// no message of the step.
constexpr llvm::StringLiteral resumeHint =
    "; to save the IR just before it and resume from there:";

/// If `note` is the one that shows the op of `message`, puts that into it.
bool takePrintedOp(llvm::StringRef note, Message &message);

/// The diagnostics in what a tool wrote to standard error.
std::vector<Message> parseMessages(llvm::StringRef log);
/// The texts of the errors among them.
std::vector<std::string> parseErrors(llvm::StringRef log);

} // namespace cg

#endif // CG_TRACE_MESSAGE_H
