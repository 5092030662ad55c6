// Code objects and assembly that another compiler has written, as IR.

#ifndef CG_FOREIGN_BINARYFILES_H
#define CG_FOREIGN_BINARYFILES_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/Error.h"

namespace cg {

/// By its extension: .hsaco, .co, .s, .rocmasm, .ptx, .cubin or .spv.
bool isBinaryFile(llvm::StringRef path);

/// A module with a `gpu.binary` for each of the files that is one. If any
/// `kernels` are named, only those count. Fails if a file holds no kernel.
llvm::Expected<std::string>
describeBinaries(llvm::ArrayRef<std::string> paths,
                 llvm::ArrayRef<std::string> kernels,
                 mlir::MLIRContext &context);

} // namespace cg

#endif // CG_FOREIGN_BINARYFILES_H
