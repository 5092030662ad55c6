// The push constants with which the host launches a dispatch.

#ifndef CG_FOREIGN_IREE_PUSHCONSTANTS_H
#define CG_FOREIGN_IREE_PUSHCONSTANTS_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace cg::iree {

/// Those of the first launch of `function` in `program`, which is in IREE's own
/// syntax and at the level of streams. Dynamic sizes are all given one small
/// value. Empty if there is no such launch.
std::vector<std::string> findPushConstants(llvm::StringRef program,
                                           llvm::StringRef function);

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_PUSHCONSTANTS_H
