// The few ops by which two versions of IR differ, whatever their values are
// called.

#ifndef CG_BLAME_CHANGE_H
#define CG_BLAME_CHANGE_H

#include "cg/Trace/Trace.h"

namespace cg {

struct Change {
  /// The op that the lines are centred on.
  OpSite place;
  /// Each starts with `- ` or `+ `.
  std::vector<std::string> lines;
  /// How many more ops of that function are removed or added.
  size_t omitted = 0;
};

/// The change nearest to `focus`; if its function has none, that of the first
/// function that has one. Both have to be in one context. `byLocation` says
/// that an op keeps its location, which helps to pair the ops.
std::optional<Change> findChange(mlir::Operation *before,
                                 mlir::Operation *after, const OpSite &focus,
                                 bool byLocation);

/// What a step changed; by lines of text if the IR cannot be read.
std::optional<Change> findChange(Trace &trace, size_t step,
                                 const OpSite &focus);

} // namespace cg

#endif // CG_BLAME_CHANGE_H
