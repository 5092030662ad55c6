// Passes that bring a program to the few op forms that dispatch formation
// takes.

#ifndef CG_PASSES_PREPROCESS_PASSES_H
#define CG_PASSES_PREPROCESS_PASSES_H

#include "Passes/Dialects.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes/Preprocess/Passes.h.inc"

} // namespace cg

#endif // CG_PASSES_PREPROCESS_PASSES_H
