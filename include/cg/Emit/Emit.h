// What the IR after the last step can be written as.

#ifndef CG_EMIT_EMIT_H
#define CG_EMIT_EMIT_H

#include "cg/Runtime/Bundle.h"
#include "mlir/IR/BuiltinOps.h"

namespace cg {

enum class Artifact { Mlir, Llvm, Ptx, Cubin, Amdgcn, Hsaco, Spirv, Bundle };

/// The kernels of `module`, and a host program for each entry function.
mlir::FailureOr<Bundle> buildBundle(mlir::ModuleOp module);

/// Reports an error if `module` does not hold what `artifact` needs.
mlir::LogicalResult emitArtifact(mlir::ModuleOp module, Artifact artifact,
                                 llvm::raw_ostream &os);

} // namespace cg

#endif // CG_EMIT_EMIT_H
