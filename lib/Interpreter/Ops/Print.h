// Building blocks for ops and library calls that print.

#ifndef CG_INTERPRETER_OPS_PRINT_H
#define CG_INTERPRETER_OPS_PRINT_H

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

bool print(Thread &t, llvm::StringRef text);
/// `format` is a printf conversion for a `double` or a `long long`.
bool printNumber(Thread &t, Slot slot, ScalarType type, bool isSigned,
                 const char *format);

void emitText(Decoder &d, llvm::StringRef text);
void emitNumber(Decoder &d, Reg reg, ScalarType type, bool isSigned,
                const std::string &format);

/// Emits a call of a function of the libraries that upstream's `mlir-runner`
/// loads. Returns false if `name` and the types are not of one that it knows.
bool emitRunnerCall(Decoder &d, llvm::StringRef name,
                    mlir::ValueRange arguments, mlir::ValueRange results);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_PRINT_H
