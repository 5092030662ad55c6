// What the accesses and the launches of SPIR-V code have to know of variables.

#ifndef CG_INTERPRETER_SPIRV_VARIABLES_H
#define CG_INTERPRETER_SPIRV_VARIABLES_H

#include "Interpreter/Core/Decoder.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace cg::interp {

/// Whether `pointer` is a variable or a built-in that is only loaded and stored
/// as a whole. Its register then has the contents, and it has no address.
bool isHeldInRegister(mlir::Value pointer);

/// The variables in `scope` that a launch provides: buffers and push constants.
/// Their addresses are its last arguments, in this order.
llvm::SmallVector<mlir::spirv::GlobalVariableOp>
listResources(mlir::Operation *scope);

/// Emits the allocation of a new buffer of `type`, and sets `pointer` to it.
/// The buffer that `holder` had before ends its life.
void emitSpirvVariable(Decoder &d, mlir::Type type, ViewReg holder,
                       Reg pointer);

} // namespace cg::interp

#endif // CG_INTERPRETER_SPIRV_VARIABLES_H
