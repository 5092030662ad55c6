// Following an op back through a run.

#ifndef CG_SYMPTOMS_ORIGINS_H
#define CG_SYMPTOMS_ORIGINS_H

#include "TestCase.h"

namespace cg::symptoms {

/// The step that made `op`, which is part of that state's IR; none if the input
/// has it.
std::optional<Cause> traceOrigin(Trace &trace, size_t state,
                                 mlir::Operation *op);

/// The op of the input that has this location; if none does, just the location.
OpSite findSource(Trace &trace, llvm::StringRef location);

/// Such as `, from 'tensor.empty' at in.mlir:3:5`; empty if nothing is known.
std::string describeSource(const OpSite &source);

/// If a kernel exceeds a limit after that many steps, adds its allocations and
/// the origins of the excess to `finding`. Only a limit that `message` mentions
/// counts, unless that is empty.
bool explainExcess(TestCase &test, size_t state, llvm::StringRef message,
                   Finding &finding);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_ORIGINS_H
