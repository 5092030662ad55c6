// Lets a branch take the place of an op that only passes an undefined operand
// on to its result.

#ifndef CG_DIALECT_FROZENCONDITION_H
#define CG_DIALECT_FROZENCONDITION_H

#include "llvm/ADT/StringRef.h"

namespace cg {

/// A unit attribute of an `scf.if` or an `scf.while`. If the condition is
/// undefined, the op goes either way, as it would after LLVM's `freeze`. What
/// is computed from undefined values stays undefined.
constexpr llvm::StringLiteral frozenConditionAttrName = "cg.frozen_condition";

} // namespace cg

#endif // CG_DIALECT_FROZENCONDITION_H
