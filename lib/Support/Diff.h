// What two sequences have in common.

#ifndef CG_SUPPORT_DIFF_H
#define CG_SUPPORT_DIFF_H

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace cg {

/// The positions in `a` and `b` of a longest common subsequence, in order. Of
/// sequences that differ in thousands of places, it may be a shorter one.
std::vector<std::pair<size_t, size_t>>
findCommonSubsequence(std::span<const uint64_t> a, std::span<const uint64_t> b);

} // namespace cg

#endif // CG_SUPPORT_DIFF_H
