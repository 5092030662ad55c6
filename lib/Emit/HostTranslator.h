// Translates an entry function to the host program of a bundle.

#ifndef CG_LIB_EMIT_HOSTTRANSLATOR_H
#define CG_LIB_EMIT_HOSTTRANSLATOR_H

#include "cg/Runtime/Bundle.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace cg {

/// The modules of a bundle, and the position of each `gpu.binary` among them.
struct KernelTable {
  std::vector<KernelModule> modules;
  llvm::DenseMap<mlir::Operation *, int64_t> positions;
};

/// Calls are inlined, loops unrolled and branches turned into conditions.
/// Reports an error at any op that the host cannot run.
mlir::FailureOr<HostProgram>
translateHostFunction(mlir::func::FuncOp function, const KernelTable &kernels,
                      mlir::SymbolTableCollection &symbols);

/// What a value is to the host: a token, a scalar or a buffer.
using HostValue = std::variant<std::monostate, Expr, BufferView>;

/// The command for `launch`, whose memrefs go as bare pointers or as
/// descriptors, whichever the compiled kernel takes.
mlir::FailureOr<command::Launch>
translateLaunch(mlir::gpu::LaunchFuncOp launch, const KernelTable &kernels,
                mlir::SymbolTableCollection &symbols,
                const llvm::DenseMap<mlir::Value, HostValue> &values);

} // namespace cg

#endif // CG_LIB_EMIT_HOSTTRANSLATOR_H
