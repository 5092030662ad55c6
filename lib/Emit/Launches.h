// A `gpu.launch_func` as a command of a host program.

#ifndef CG_LIB_EMIT_LAUNCHES_H
#define CG_LIB_EMIT_LAUNCHES_H

#include "Runtime/Bundle.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace cg {

/// The modules of a bundle, and the position of each `gpu.binary` among them.
struct KernelTable {
  std::vector<KernelModule> modules;
  llvm::DenseMap<mlir::Operation *, int64_t> positions;
};

/// What a value is to the host: a token, a scalar or a buffer.
using HostValue = std::variant<std::monostate, Expr, BufferView>;

/// The command for `launch`, whose memrefs go as bare pointers or as
/// descriptors, whichever the compiled kernel takes.
mlir::FailureOr<command::Launch>
translateLaunch(mlir::gpu::LaunchFuncOp launch, const KernelTable &kernels,
                mlir::SymbolTableCollection &symbols,
                const llvm::DenseMap<mlir::Value, HostValue> &values);

} // namespace cg

#endif // CG_LIB_EMIT_LAUNCHES_H
