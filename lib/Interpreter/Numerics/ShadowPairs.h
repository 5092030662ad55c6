// Lowered code keeps two floats of 16 bits in one register of 32. The slot of
// such a register holds both shadows, with fewer digits of their errors.

#ifndef CG_INTERPRETER_NUMERICS_SHADOWPAIRS_H
#define CG_INTERPRETER_NUMERICS_SHADOWPAIRS_H

#include "Scalar.h"

namespace cg::interp {

/// Set in the tag that the two halves share.
constexpr ShadowTag pairFlag = 0x4000;

inline bool isShadowPair(const Slot &slot) { return slot.tag & pairFlag; }

/// Gives `word` the shadows of its halves. Returns false, and leaves it alone,
/// if they are of different kinds.
bool joinShadows(Slot &word, const Slot &low, const Slot &high);
/// Half `half` of a pair, the low one being 0.
Slot getHalf(const Slot &pair, unsigned half);

} // namespace cg::interp

#endif // CG_INTERPRETER_NUMERICS_SHADOWPAIRS_H
