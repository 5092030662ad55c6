// Conversions between float types that name their direction.

#ifndef CG_INTERPRETER_OPS_ROUNDING_H
#define CG_INTERPRETER_OPS_ROUNDING_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// Emits the conversion of the operand of `op` to the type of its result.
void emitRounding(Decoder &d, mlir::Operation *op, llvm::RoundingMode mode);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_ROUNDING_H
