// The IR of a run of another tool's passes.

#ifndef CG_TRACE_TEXTSTORE_H
#define CG_TRACE_TEXTSTORE_H

#include "Recording.h"

namespace cg {

/// Its patches are text in generic form, and their paths count as `Outline`
/// does. `command` is the tool, which prints the IR for people.
std::shared_ptr<PatchStore>
createTextStore(std::shared_ptr<IRReader> reader,
                llvm::ArrayRef<std::string> command);

} // namespace cg

#endif // CG_TRACE_TEXTSTORE_H
