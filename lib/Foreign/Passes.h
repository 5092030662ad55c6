// The passes that bring imported IR to upstream and cg ops.

#ifndef CG_FOREIGN_PASSES_H
#define CG_FOREIGN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace cg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Foreign/Passes.h.inc"

} // namespace cg

#endif // CG_FOREIGN_PASSES_H
