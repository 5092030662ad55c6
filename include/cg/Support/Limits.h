// The limits on input that all tools share; docs/limits.md lists them.

#ifndef CG_SUPPORT_LIMITS_H
#define CG_SUPPORT_LIMITS_H

#include <cstdint>

namespace cg {

/// The memory that this process may use: the machine's, or less under a
/// `ulimit` or in a container.
uint64_t getMemoryLimit();

} // namespace cg

#endif // CG_SUPPORT_LIMITS_H
