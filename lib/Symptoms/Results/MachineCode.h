// The interpreter cannot run machine code. In its place goes the optimized LLVM
// IR that it was compiled from.

#ifndef CG_SYMPTOMS_RESULTS_MACHINECODE_H
#define CG_SYMPTOMS_RESULTS_MACHINECODE_H

#include "cg/Trace/Trace.h"

namespace cg::symptoms {

/// The IR of a state. A binary that has only machine code also gets the bitcode
/// that the step which made it had last, if the trace has that.
SharedIR getIRWithBitcode(const Trace &trace, size_t state);

/// The steps that made the machine code with which the run ends.
std::vector<size_t> findMachineCodeSteps(const Trace &trace);

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_MACHINECODE_H
