// Bitcode, read back into the llvm dialect by upstream's importer.

#ifndef CG_LLVM_IMPORT_H
#define CG_LLVM_IMPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace cg {

/// Marks a `gpu.module` that was bitcode.
constexpr llvm::StringLiteral importedAttrName = "cg.from_bitcode";

/// Replaces each `gpu.binary` that holds bitcode by a `gpu.module` of that
/// code. A binary whose bitcode cannot be imported stays.
void importBitcode(mlir::ModuleOp root);

} // namespace cg

#endif // CG_LLVM_IMPORT_H
