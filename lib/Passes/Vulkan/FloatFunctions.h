// Functions of scalar floats that GLSL lacks, or that upstream's expansions get
// wrong on large values, zeros or infinities.

#ifndef CG_PASSES_VULKAN_FLOATFUNCTIONS_H
#define CG_PASSES_VULKAN_FLOATFUNCTIONS_H

#include "cg/Passes/Dialects.h"

namespace cg {

void addFloatExpansions(mlir::RewritePatternSet &patterns);

} // namespace cg

#endif // CG_PASSES_VULKAN_FLOATFUNCTIONS_H
