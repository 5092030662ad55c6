// Bitcode, read back into the llvm dialect by upstream's importer.

#ifndef CG_LLVM_IMPORT_H
#define CG_LLVM_IMPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace cg {

/// Marks a `gpu.module` that was bitcode.
constexpr llvm::StringLiteral importedAttrName = "cg.from_bitcode";

/// Marks a load of shared memory that LLVM may have moved out from under its
/// condition. That it races is no fault.
constexpr llvm::StringLiteral speculatedAttrName = "cg.speculated";

void markSpeculatedLoads(mlir::Operation *root);

/// Replaces each `gpu.binary` that holds bitcode by a `gpu.module` of that
/// code. A binary whose bitcode cannot be imported stays.
void importBitcode(mlir::ModuleOp root);

} // namespace cg

#endif // CG_LLVM_IMPORT_H
