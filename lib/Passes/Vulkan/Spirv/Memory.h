// Loads, stores and atomics, on the variables of a buffer.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_MEMORY_H
#define CG_LIB_PASSES_VULKAN_SPIRV_MEMORY_H

#include "Variables.h"

namespace cg {

/// Rewrites the accesses to `buffer`, which is a storage buffer if it has a
/// `binding`. Leaves those alone whose elements the target cannot hold.
void lowerBuffer(EntryInterface &interface, KernelBuffer &buffer,
                 std::optional<unsigned> binding);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_MEMORY_H
