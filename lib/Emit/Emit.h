// What the IR after the last step can be written as.

#ifndef CG_EMIT_EMIT_H
#define CG_EMIT_EMIT_H

#include "mlir/IR/BuiltinOps.h"

namespace cg {

enum class Artifact { Mlir, Llvm, Ptx, Cubin, Amdgcn, Hsaco, Spirv, Bundle };

/// Reports an error if `module` does not hold what `artifact` needs.
mlir::LogicalResult emitArtifact(mlir::ModuleOp module, Artifact artifact,
                                 llvm::raw_ostream &os);

} // namespace cg

#endif // CG_EMIT_EMIT_H
