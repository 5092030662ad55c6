// Moves data between the host's tensors and the interpreter's values.

#ifndef CG_INTERPRETER_CORE_HOSTDATA_H
#define CG_INTERPRETER_CORE_HOSTDATA_H

#include "Thread.h"
#include "cg/Runtime/Call.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace cg::interp {

/// Sets `places` to the arguments of `function`, from the data in `call`.
bool bindArguments(Thread &thread, mlir::FunctionOpInterface function,
                   const Signature &signature, const Call &call,
                   llvm::ArrayRef<Place> places);

/// Copies out a value of `type` that is `what`, such as "output 0". It is a
/// fault for an element to be undefined, unless the sample left it out.
/// The elements are also added to `shadows`, if that is given.
bool readHostTensor(Thread &thread, const Place &place, mlir::Type type,
                    const llvm::Twine &what, HostTensor &tensor,
                    Shadows *shadows = nullptr);

/// Copies out a value of `type`, with its undefined elements as unknown ones.
bool peekHostTensor(Thread &thread, const Place &place, mlir::Type type,
                    HostTensor &tensor, Shadows *shadows = nullptr);

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_HOSTDATA_H
