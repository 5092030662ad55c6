// The entry functions of a module and their signatures, at any step.

#ifndef CG_EMIT_ENTRYSIGNATURE_H
#define CG_EMIT_ENTRYSIGNATURE_H

#include "cg/Runtime/Compare.h"
#include "cg/Runtime/DataFlags.h"
#include "cg/Runtime/Signature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace cg {
class CheckOp;

/// Reports an error at `loc` for a type that the host cannot hold.
mlir::FailureOr<ElementType> getHostElementType(mlir::Type type,
                                                mlir::Location loc);

/// `type` as the host holds it, or an error at `loc`. The dimensions of a
/// vector element count as further ones of its memref. `layout` is a
/// `cg.layout`.
mlir::FailureOr<Port> getPort(mlir::Type type, mlir::Location loc,
                              mlir::Attribute layout = {});

/// Reports an error if an argument or result cannot be passed from the host.
mlir::FailureOr<Signature> getSignature(mlir::FunctionOpInterface function);

/// The public functions with a body under `module`, and what `selectFunctions`
/// needs to know of each.
llvm::SmallVector<std::pair<mlir::func::FuncOp, FunctionChoice>>
getEntryFunctions(mlir::ModuleOp module);

/// The entry functions that `options` asks to run, or an error at `module`.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
selectEntryFunctions(mlir::ModuleOp module, const DataOptions &options);

Tolerance getTolerance(CheckOp check);

} // namespace cg

#endif // CG_EMIT_ENTRYSIGNATURE_H
