#ifndef CG_INTERPRETER_INPUTDIALECTS_H
#define CG_INTERPRETER_INPUTDIALECTS_H

#include "mlir/Pass/PassManager.h"

namespace cg::interp {

/// Has `convertInputDialects` run what `addPasses` adds, before it converts
/// TOSA.
void addInputConversion(void (*addPasses)(mlir::OpPassManager &));

} // namespace cg::interp

#endif // CG_INTERPRETER_INPUTDIALECTS_H
