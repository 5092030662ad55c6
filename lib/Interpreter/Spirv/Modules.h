// Puts the SPIR-V of a module in a form that the interpreter can call.

#ifndef CG_INTERPRETER_SPIRV_MODULES_H
#define CG_INTERPRETER_SPIRV_MODULES_H

#include "Interpreter/LoweredEntries.h"

namespace cg::interp {

/// Turns each `gpu.binary` of valid SPIR-V that upstream's deserializer can
/// read into a `gpu.module` around a `spirv.module`.
void readSpirvBinaries(mlir::ModuleOp module);

/// Makes a `func.func` that calls each `spirv.func` of the host that has a
/// declaration. In a module with no other entry, a function on scalars needs
/// none, and may be in a `spirv.module` that has no entry point.
void raiseSpirvEntries(mlir::ModuleOp module, FindDeclaration find);

} // namespace cg::interp

#endif // CG_INTERPRETER_SPIRV_MODULES_H
