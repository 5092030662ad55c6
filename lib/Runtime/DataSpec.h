// The values of --input and --expected-output.

#ifndef CG_LIB_RUNTIME_DATASPEC_H
#define CG_LIB_RUNTIME_DATASPEC_H

#include "cg/Runtime/Signature.h"

namespace cg {

/// Whether `spec` gives a type and no values.
bool asksForRandomData(llvm::StringRef spec);

/// The tensor that `spec` gives for `port`; zeros if it gives no values. The
/// caller checks its type.
llvm::Expected<HostTensor> readDataSpec(llvm::StringRef spec, const Port &port);

/// Whether `tensor` has the logical shape of `port`, and not its flat one.
bool hasLogicalShape(const HostTensor &tensor, const Port &port);

/// The flat buffer that holds `logical`. Fails if elements that share a place
/// differ.
llvm::Expected<HostTensor> applyLayout(const HostTensor &logical,
                                       const Port &port);

/// The logical tensor that the buffer `flat` holds.
llvm::Expected<HostTensor> removeLayout(const HostTensor &flat,
                                        const Port &port);

} // namespace cg

#endif // CG_LIB_RUNTIME_DATASPEC_H
