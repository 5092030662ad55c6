// The ids of a thread, and what it exchanges with the lanes of its subgroup.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_THREADS_H
#define CG_LIB_PASSES_VULKAN_SPIRV_THREADS_H

#include "Passes/Vulkan/Subgroups/Subgroups.h"
#include "Variables.h"

namespace cg {

/// Rewrites the ids and sizes, and the exchanges between lanes, of a kernel.
void lowerThreadOps(EntryInterface &interface,
                    std::optional<SubgroupNeed> need);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_THREADS_H
