// Computing in 32 bits what the IR computes in 64, where no result changes.

#ifndef CG_LIB_PASSES_VULKAN_INTEGERS_NARROWING_H
#define CG_LIB_PASSES_VULKAN_INTEGERS_NARROWING_H

#include "Passes/Dialects.h"

namespace cg {

/// Narrows the scalar `ops`, which are in the order of the IR. An op is
/// narrowed if the ranges of its operands fit, or only the low half of its
/// result is used. The wide ops are left for the caller to erase if they are
/// dead. Without `takesIndices`, only i64 is narrowed.
void narrowIntegers(llvm::ArrayRef<mlir::Operation *> ops, bool takesIndices);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_INTEGERS_NARROWING_H
