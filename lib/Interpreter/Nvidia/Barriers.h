// What copies and the other dialects need of mbarriers.

#ifndef CG_INTERPRETER_NVIDIA_BARRIERS_H
#define CG_INTERPRETER_NVIDIA_BARRIERS_H

#include "Ptx.h"

namespace cg::interp {

/// Counts `arrivals` at the mbarrier at `pointer`, and expects `bytes` more,
/// which are negative for those that have come.
bool advanceMbarrier(Thread &t, const Slot &pointer, int64_t arrivals,
                     int64_t bytes);

/// Emits a wait for the end of the phase that has the lowest bit of `parity`.
void emitPhaseWait(Decoder &d, const PtxOperand &address,
                   const PtxOperand &parity);

} // namespace cg::interp

#endif // CG_INTERPRETER_NVIDIA_BARRIERS_H
