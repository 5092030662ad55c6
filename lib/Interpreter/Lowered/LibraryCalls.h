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
/// A form of `printf`, or a function of `mlir-runner` on lowered memrefs.
bool emitLoweredPrintCall(Decoder &d, mlir::Operation *op,
                          llvm::StringRef name);
/// The `sincos` that stores its results through two pointers.
bool emitSincosCall(Decoder &d, mlir::Operation *op);
/// A function of AMD's OCKL.
bool emitOcklCall(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// An intrinsic, as in `llvm.nvvm.activemask`.
bool emitNvvmIntrinsic(Decoder &d, mlir::Operation *op, llvm::StringRef name);

/// A letter for each operand, a colon, and one for each result: `p` for a
/// pointer, `i` for an integer, `f` for `f32`, `d` for `f64`, and else `?`.
std::string spellCallTypes(mlir::Operation *op);

/// Takes the operands of a call on scalars, and then a slot for its result.
using SlotFunction = std::function<bool(Thread &, llvm::MutableArrayRef<Slot>)>;
void emitSlotCall(Decoder &d, mlir::Operation *op, SlotFunction run);

} // namespace cg::interp

#endif // CG_INTERPRETER_LOWERED_LIBRARYCALLS_H
