// Kernel passes that serve every target.

#ifndef CG_PASSES_COMMON_PASSES_H
#define CG_PASSES_COMMON_PASSES_H

#include "Passes/Dialects.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes/Common/Passes.h.inc"

} // namespace cg

#endif // CG_PASSES_COMMON_PASSES_H
