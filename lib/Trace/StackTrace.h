// The part of a crash's stack that tells one crash from another.
//
// A frame is the name of its function or, where the binary has none for it, `+`
// and the low bits of its address, which hold for one build only.

#ifndef CG_TRACE_STACKTRACE_H
#define CG_TRACE_STACKTRACE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace cg {

/// LLVM prints this many frames at most.
constexpr size_t maxTraceDepth = 256;

/// From addresses in this process, or in a fork of it.
std::vector<std::string> getTopFrames(llvm::ArrayRef<void *> addresses);

/// From the trace that an LLVM tool prints when it dies.
std::vector<std::string> parseTopFrames(llvm::StringRef log);

/// The frames that another build would show too.
std::vector<std::string> getNamedFrames(llvm::ArrayRef<std::string> frames);

} // namespace cg

#endif // CG_TRACE_STACKTRACE_H
