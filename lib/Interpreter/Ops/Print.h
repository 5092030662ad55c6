// Building blocks for ops and library calls that print.

#ifndef CG_INTERPRETER_OPS_PRINT_H
#define CG_INTERPRETER_OPS_PRINT_H

#include "Interpreter/Core/Decoder.h"
#include "Runtime/Printing.h"
#include "Runtime/RunnerLibrary.h"

namespace cg::interp {

bool print(Thread &t, llvm::StringRef text);
bool printNumber(Thread &t, Slot slot, ScalarType type,
                 const Conversion &conversion);
/// Prints the texts of `format`, and has `printArgument` do the rest.
bool printFormatted(Thread &t, const PrintFormat &format,
                    llvm::function_ref<bool(const Conversion &)> printArgument);
/// Nothing unless `format` takes numbers of `types`, or of the first of them.
std::optional<PrintFormat> parseFormatFor(llvm::StringRef format,
                                          llvm::ArrayRef<ScalarType> types);

void emitText(Decoder &d, llvm::StringRef text);
void emitNumber(Decoder &d, Reg reg, ScalarType type,
                llvm::StringRef conversion);

/// What `function` prints of a memref whose elements are of `type`.
bool printMemref(Thread &t, const RunnerFunction &function, const View &view,
                 ScalarType type);

/// Emits the call `op` of a function of `RunnerLibrary.h`. Returns false if
/// `name` and the types are not of one.
bool emitRunnerCall(Decoder &d, mlir::Operation *op, llvm::StringRef name,
                    mlir::ValueRange arguments);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_PRINT_H
