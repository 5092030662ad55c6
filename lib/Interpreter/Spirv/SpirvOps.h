// The parts of the spirv dialect, and what the other dialects need of it.

#ifndef CG_INTERPRETER_SPIRV_SPIRVOPS_H
#define CG_INTERPRETER_SPIRV_SPIRVOPS_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

/// All of those below. They borrow the handlers of other dialects.
void addSpirvOps(OpTable &table);

void addSpirvArithmeticOps(OpTable &table);
void addSpirvAtomicOps(OpTable &table);
void addSpirvBitOps(OpTable &table);
void addSpirvCompositeOps(OpTable &table);
void addSpirvControlOps(OpTable &table);
void addSpirvFloatFunctions(OpTable &table);
void addSpirvGroupOps(OpTable &table);
void addSpirvMatrixOps(OpTable &table);
void addSpirvMemoryOps(OpTable &table);
void addSpirvVariableOps(OpTable &table);

/// Emits a `gpu.launch_func` whose module has been converted to SPIR-V. Returns
/// false, having emitted nothing, for any other.
bool emitSpirvLaunch(Decoder &d, mlir::Operation *op);

/// Emits an unrealized cast that a conversion to SPIR-V has left, or returns
/// false.
bool emitSpirvCast(Decoder &d, mlir::Operation *op);
/// Emits the conversion of `value` to the `type` that stands for it in SPIR-V.
std::optional<Reg> emitAsSpirv(Decoder &d, mlir::Value value, mlir::Type type);

/// The value of a specialization constant, which is its default.
std::optional<Reg> getSpecConstant(Decoder &d, mlir::Operation *symbol,
                                   mlir::Type type);

} // namespace cg::interp

#endif // CG_INTERPRETER_SPIRV_SPIRVOPS_H
