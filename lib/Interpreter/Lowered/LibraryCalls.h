// The functions that lowered code calls and does not define. Each `emit`
// function returns false, having emitted nothing, unless it knows the name and
// `op` has the operands and results for it.

#ifndef CG_INTERPRETER_LOWERED_LIBRARYCALLS_H
#define CG_INTERPRETER_LOWERED_LIBRARYCALLS_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// `name` is as in `exp` or `maxnum`, with nothing that tells the type.
bool emitMathFunction(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// A function of libm, libdevice or OCML.
bool emitMathLibraryCall(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// A function of the C library, or of upstream's runtimes for CPUs and GPUs.
bool emitRuntimeCall(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// A function of AMD's OCKL.
bool emitOcklCall(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// An intrinsic, as in `llvm.nvvm.activemask`.
bool emitNvvmIntrinsic(Decoder &d, mlir::Operation *op, llvm::StringRef name);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWERED_LIBRARYCALLS_H
