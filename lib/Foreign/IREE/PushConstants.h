// The push constants with which the host launches a dispatch.

#ifndef CG_FOREIGN_IREE_PUSHCONSTANTS_H
#define CG_FOREIGN_IREE_PUSHCONSTANTS_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace cg {
class IRStore;
} // namespace cg

namespace cg::iree {

/// On an export or a dispatch configuration: the numbers from which it computes
/// the grid. The lowered function no longer tells them.
constexpr llvm::StringLiteral workloadAttrName = "cg.workload";

/// Those of the first launch of `function` in `program`, which is in IREE's own
/// syntax and at the level of streams; none if there is no such launch. Dynamic
/// sizes are all given one small value. From then on, the IR of `states` has
/// the workload of that launch.
std::vector<std::string> findPushConstants(llvm::StringRef program,
                                           llvm::StringRef function,
                                           IRStore &states);

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_PUSHCONSTANTS_H
