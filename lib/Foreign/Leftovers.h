// What an import pass could not convert.

#ifndef CG_FOREIGN_LEFTOVERS_H
#define CG_FOREIGN_LEFTOVERS_H

#include "mlir/IR/BuiltinOps.h"

namespace cg {

enum class Origin { Iree, Rocmlir };

/// The first op under `root` that belongs to a dialect of `origin`, or has a
/// value of such a type; null if there is none.
mlir::Operation *findForeignOp(mlir::Operation *root, Origin origin,
                               llvm::StringRef kept = "");

/// Reports an error at that op.
mlir::LogicalResult refuseLeftovers(mlir::Operation *root, Origin origin,
                                    llvm::StringRef kept = "");

/// Fails at an op that was read for its structure alone, unless it is host code
/// beside executables, which is removed.
mlir::LogicalResult refuseUnreadOps(mlir::ModuleOp module);

} // namespace cg

#endif // CG_FOREIGN_LEFTOVERS_H
