// Finding the kernels in IR of any level and origin.

#ifndef CG_ANALYSIS_KERNELS_H
#define CG_ANALYSIS_KERNELS_H

#include "mlir/IR/Operation.h"

#include <string>
#include <vector>

namespace cg::analysis {

/// Conversion to SPIR-V puts this before the name of a `gpu.module`.
constexpr llvm::StringLiteral spirvModulePrefix = "__spv__";

/// On a `gpu.binary` that nothing launches: the entry points that count.
constexpr llvm::StringLiteral chosenKernelsAttrName = "cg.kernels";

/// Valid as long as the IR that it was found in.
struct Kernel {
  /// Unique in the IR, and the same before and after outlining, conversion and
  /// serialization. A launch takes the name of its function; the second in one
  /// function is `NAME#2`.
  std::string name;
  /// A `gpu.launch`, a function, or a `gpu.binary`.
  mlir::Operation *op = nullptr;
  /// The function's own name, or the entry point's in a binary.
  std::string symbol;
  /// The `gpu.launch` or the first `gpu.launch_func`, if there is one.
  mlir::Operation *launch = nullptr;
};

/// The kernels in or at `root`. A function that launches nothing and that
/// nothing calls counts as one: a program before its dispatches are formed, or
/// an IREE dispatch.
std::vector<Kernel> findKernels(mlir::Operation *root);

/// Whether a part of `path`, such as `@a::@b`, is `stem` or is named after it,
/// as `f_dispatch_3` is after `f`.
bool isNamedAfter(llvm::StringRef path, llvm::StringRef stem);

/// Whether `op` defines a function, even in a dialect that is not registered.
bool isFunction(mlir::Operation *op);

/// The symbol that `op` defines; empty if none.
llvm::StringRef getSymbolName(mlir::Operation *op);

/// The symbol that a call or a reference names, even if it is an unread op.
llvm::StringRef getReferencedName(mlir::Operation *op);

} // namespace cg::analysis

#endif // CG_ANALYSIS_KERNELS_H
