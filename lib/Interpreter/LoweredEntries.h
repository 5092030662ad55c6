// Entry functions that have become an `llvm.func`.

#ifndef CG_INTERPRETER_LOWEREDENTRIES_H
#define CG_INTERPRETER_LOWEREDENTRIES_H

#include "mlir/IR/BuiltinOps.h"

namespace cg::interp {

/// What a function took and gave before it was lowered.
struct EntryDeclaration {
  mlir::FunctionType type;
  mlir::ArrayAttr argumentAttrs = {}, resultAttrs = {};
};

using FindDeclaration =
    llvm::function_ref<std::optional<EntryDeclaration>(llvm::StringRef)>;

/// Makes a `func.func` of each `llvm.func` that has a declaration, so that the
/// host can call it as before. In a module with no other entry, a function on
/// scalars needs none.
void raiseLoweredEntries(mlir::ModuleOp module, FindDeclaration find = nullptr);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWEREDENTRIES_H
