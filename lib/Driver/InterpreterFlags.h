// The flags that hold for each run of the interpreter, whoever asks for it.

#ifndef CG_DRIVER_INTERPRETERFLAGS_H
#define CG_DRIVER_INTERPRETERFLAGS_H

#include "cg/Interpreter/Options.h"
#include "llvm/Support/Error.h"

namespace cg {

/// Call it before the command line is parsed.
void registerInterpreterFlags();

llvm::Expected<interp::Options> getInterpreterFlags();

} // namespace cg

#endif // CG_DRIVER_INTERPRETERFLAGS_H
