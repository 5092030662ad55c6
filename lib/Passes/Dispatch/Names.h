// The names of dispatches.

#ifndef CG_PASSES_DISPATCH_NAMES_H
#define CG_PASSES_DISPATCH_NAMES_H

#include "Passes/Dialects.h"

namespace cg {

/// On a call of a kernel that several dispatches share: the name of this one.
constexpr llvm::StringLiteral dispatchNameAttrName = "cg.name";

/// What `root` computes and the extents of its loops, as in `matmul_80x64xD`.
std::string describeDispatch(mlir::linalg::GenericOp root);

/// The extents as in `80x64xD`, after an underscore; empty if there are none.
std::string describeExtents(llvm::ArrayRef<int64_t> extents);

/// The name of the dispatch that `call` runs.
llvm::StringRef getDispatchName(mlir::func::CallOp call);

/// The dispatches that `symbol`, an op of a module with a target, is the kernel
/// of at any step. None if it is not a kernel.
std::vector<std::string> getDispatchNames(mlir::Operation *symbol);

} // namespace cg

#endif // CG_PASSES_DISPATCH_NAMES_H
