// Passes that split a program into kernels and the host code that launches
// them.

#ifndef CG_PASSES_DISPATCH_PASSES_H
#define CG_PASSES_DISPATCH_PASSES_H

#include "Passes/Dialects.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes/Dispatch/Passes.h.inc"

} // namespace cg

#endif // CG_PASSES_DISPATCH_PASSES_H
