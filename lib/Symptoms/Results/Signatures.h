// Following a function's arguments and outputs through bufferization, which
// makes outputs of inputs, and may drop results or turn them into arguments.

#ifndef CG_SYMPTOMS_RESULTS_SIGNATURES_H
#define CG_SYMPTOMS_RESULTS_SIGNATURES_H

#include "cg/Runtime/Call.h"
#include "llvm/ADT/SmallVector.h"

namespace cg::symptoms {

/// `data` for a function whose signature has become `own`, if that can be.
/// `results` are what it first gave, and may have become further arguments.
std::optional<Call> adaptCall(const Call &data,
                              llvm::ArrayRef<HostTensor> results,
                              const Signature &own);

/// The positions among the outputs of `own` at which that output of `original`
/// may be.
llvm::SmallVector<size_t> findOutput(const Signature &original, size_t output,
                                     const Signature &own);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_SIGNATURES_H
